"""A stand-in for the Hugging Face hub on loopback, which the real client downloads from."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest

from training.backbones.weights import BACKBONES

CLIPSEG = BACKBONES["clipseg"].hub_repo
STALLS_AFTER = 2_500_000


class MockHub(ThreadingHTTPServer):
    """`repos` are folders, by name. Unless `flowing` is set, a large file stalls after its first bytes."""

    def __init__(self, cache):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.cache, self.repos, self.commit, self.requests = cache, {}, "a" * 40, []
        self.flowing = threading.Event()
        self.flowing.set()

    def unfinished_files(self):
        return list(self.cache.rglob("*.incomplete"))


@contextmanager
def serving_hub(home):
    """This process, and those that it starts, then have an empty cache and ask no other hub."""
    with MockHub(home / "hub") as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        patch.setenv("HF_HOME", str(home))
        patch.setenv("HF_HUB_CACHE", str(hub.cache))
        for name in ("no_proxy", "NO_PROXY"):
            patch.setenv(name, "127.0.0.1,localhost")
        for name in ("HF_TOKEN", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
            patch.delenv(name, raising=False)
        patch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(hub.cache))
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.flowing.set()
            hub.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.requests.append((path, self.headers["User-Agent"]))
        listing = re.fullmatch(r"/api/models/([^/]+/[^/]+)/revision/(\w+)", path)
        asked = listing or re.fullmatch(r"/([^/]+/[^/]+)/resolve/(\w+)/(.+)", path)
        if not asked or asked[1] not in hub.repos:
            self.send_error(403)
            return
        folder, commit = hub.repos[asked[1]], hub.commit if asked[2] == "main" else asked[2]
        if listing:
            files = [{"rfilename": file.name} for file in folder.iterdir()]
            content = json.dumps({"id": asked[1], "sha": commit, "siblings": files}).encode()
        else:
            content = (folder / asked[3]).read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()
        if self.command == "GET":
            with suppress(ConnectionError):
                self.wfile.write(content[:STALLS_AFTER])
                if content[STALLS_AFTER:]:
                    hub.flowing.wait()
                    self.wfile.write(content[STALLS_AFTER:])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
