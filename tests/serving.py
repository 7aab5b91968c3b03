"""The real server, in a process of its own, on loopback."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

from debrislab.team import people

COMMAND = [str(Path(sys.executable).with_name("debrislab"))]
START_SECONDS = 90


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """`host` and `prefix` make its public URL, unless `public_url` gives another, such as a proxy's."""

    def __init__(self, project, host=None, prefix="", public_url=None, worker=False):
        self.environment = {"DEBRISLAB_WORKER": "on" if worker else "off"}
        self.project, self.port, self.process = project, free_port(), None
        self.direct_url = f"http://localhost:{self.port}{prefix}/"
        self.public_url = public_url or (
            (host or prefix) and f"http://{host or 'localhost'}:{self.port}{prefix}/"
        )
        self.url = self.public_url or self.direct_url
        self.log = project.folder / "server.log"

    def arguments(self):
        public = ["--public-url", self.public_url] if self.public_url else []
        return ["serve", str(self.project.folder), "--port", str(self.port), *public]

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*COMMAND, *self.arguments()], stdout=log, stderr=log, env=os.environ | self.environment
            )
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                httpx.get(self.direct_url, trust_env=False, verify=False, timeout=START_SECONDS)
            except httpx.TransportError:
                time.sleep(0.1)
            else:
                self.project.reload_settings()
                return self
        self.kill()
        raise AssertionError(f"The server did not start:\n{self.log.read_text()}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def link(self, user):
        return people.new_link(self.project, user.name)

    def client(self, user=None):
        """An HTTP client, signed in as `user` if there is one."""
        # There is no TLS here to verify, and loading the certificates costs more than dozens of requests.
        client = httpx.Client(base_url=self.direct_url, trust_env=False, verify=False, timeout=60)
        if user:
            assert client.post(f"invite/{self.link(user).rpartition('/')[2]}").status_code == 303
            client.headers["X-Debrislab-User"] = str(user.id)
        return client
