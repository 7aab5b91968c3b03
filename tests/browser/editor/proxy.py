"""A reverse proxy on loopback, which passes on one path prefix and nothing else."""

import selectors
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        proxy = self.server
        with (
            suppress(OSError),
            socket.create_connection(("127.0.0.1", proxy.upstream_port)) as upstream,
            selectors.DefaultSelector() as selector,
        ):
            selector.register(self.request, selectors.EVENT_READ, upstream)
            selector.register(upstream, selectors.EVENT_READ, self.request)
            while True:
                for source, _ in selector.select():
                    chunk = source.fileobj.recv(2**16)
                    if not chunk or self._strays(chunk):
                        return
                    source.data.sendall(chunk)

    def _strays(self, chunk):
        method, _, rest = chunk.partition(b" ")
        strays = method in (b"GET", b"POST", b"PUT") and not rest.startswith(self.server.prefix.encode())
        if strays:
            self.server.strays.append(rest.split()[0])
        return strays


@contextmanager
def prefix_proxy(prefix):
    """Set its `upstream_port` before use. `strays` lists the paths asked for outside the prefix."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.daemon_threads, proxy.prefix, proxy.strays = True, prefix, []
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield proxy
        proxy.shutdown()
