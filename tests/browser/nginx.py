"""A real nginx on loopback, running the block that docs/deploying.md gives."""

import re
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.browser.chromium import TEAM_HOST
from tests.programs import find_program
from tests.serving import START_SECONDS

DOC = Path(__file__).parents[2] / "docs" / "deploying.md"


def documented_block(replacements):
    [block] = re.findall(r"```nginx\n(.*?)```", DOC.read_text(encoding="utf-8"), re.DOTALL)
    for written, here in replacements.items():
        assert written in block
        block = block.replace(written, here)
    return block


@contextmanager
def nginx(folder, port, upstream_port, prefix):
    """Only the addresses and the certificate's folder differ from the doc's."""
    new_key = [
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:prime256v1",
        "-nodes",
        "-keyout",
        "privkey.pem",
    ]
    certify = [find_program("openssl", "openssl"), "req", "-x509", *new_key, "-subj", f"/CN={TEAM_HOST}"]
    subprocess.run([*certify, "-out", "fullchain.pem"], cwd=folder, check=True, capture_output=True)
    block = documented_block(
        {
            "listen 443": f"listen 127.0.0.1:{port}",
            "debris.example.org": TEAM_HOST,
            "/etc/ssl/debris": str(folder),
            "127.0.0.1:8501": f"127.0.0.1:{upstream_port}",
            "location / ": f"location {prefix} ",
        }
    )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    own_files = "".join(f"{kind}_temp_path {kind};" for kind in kinds) + "access_log access.log;"
    one_process = "daemon off; master_process off; pid nginx.pid; error_log error.log; events {}"
    (folder / "nginx.conf").write_text(f"{one_process} http {{ {own_files}\n{block} }}")
    process = subprocess.Popen([find_program("nginx", "nginx-light"), "-p", folder, "-c", "nginx.conf"])
    try:
        _wait_for(process, port)
        yield
    finally:
        process.kill()
        process.wait()


def _wait_for(process, port):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise AssertionError("nginx did not start")
