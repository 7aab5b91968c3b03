"""A loopback web server for a folder, which sends byte ranges, counts them, and misbehaves on request."""

import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from imagery.ingest import web


class RangeServer(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.bytes_sent, self.requests = folder, 0, []
        self.stopping = threading.Event()
        self.fault = lambda start: None
        """From the first byte asked for to "no ranges", "stall", "cut", a status code, or None."""
        self.error_headers = {}

    def url(self, name):
        return f"http://127.0.0.1:{self.server_port}/{name}"

    def handle_error(self, request, client_address):
        """Clients hang up on answers that they don't want."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        file = self.server.folder / unquote(urlsplit(self.path).path).lstrip("/")
        first, last = map(int, re.findall(r"\d+", self.headers.get("Range", f"0-{2**60}")))
        fault = self.server.fault(first) or (None if file.is_file() else 404)
        fault = fault or (None if "Range" in self.headers else "no ranges")
        if isinstance(fault, int):
            self.send_response_only(fault)
            for name, value in {"Content-Length": 0, **self.server.error_headers}.items():
                self.send_header(name, value)
            self.end_headers()
        else:
            self._send(file, *((0, 2**60) if fault == "no ranges" else (first, last)), fault)

    def _send(self, file, first, last, fault):
        status = file.stat()
        with file.open("rb") as content:
            content.seek(first)
            body = content.read(min(last + 1, status.st_size) - first)
        self.send_response(200 if fault == "no ranges" else 206)
        if fault != "no ranges":
            self.send_header("Content-Range", f"bytes {first}-{first + len(body) - 1}/{status.st_size}")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{status.st_mtime_ns}"')
        self.send_header("Last-Modified", self.date_time_string(status.st_mtime))
        self.end_headers()
        if fault in ("stall", "cut"):
            body, self.close_connection = body[: len(body) // 2], True
        self.server.bytes_sent += len(body)
        with suppress(ConnectionError):
            self.wfile.write(body)
        if fault == "stall":
            self.server.stopping.wait()

    def log_message(self, *_):
        """Quiet."""


@contextmanager
def serving(folder):
    with RangeServer(folder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()
            web._outages.clear()  # A later one may get the same port.
