"""A file on a web server, read by byte ranges.

GDAL's own /vsicurl/ can't keep what the manual promises. It quotes a URL's secrets in its errors and logs,
and mixes the blocks of a file that is replaced in mid-read. It reports a refusal in mid-read as a damaged
block, does not repeat a transfer that is cut, and ignores Retry-After. Through rasterio it gives neither the
size nor the ETag that a file is known by. So GDAL sees only bytes.
"""

import re
from functools import partial

import requests
from urllib3.exceptions import HTTPError

from imagery.ingest.errors import UnreadableRaster, changed
from imagery.ingest.locations import Url
from imagery.ingest.web import ask

BUFFER_BYTES = 2**14
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


class RemoteFile:
    def __init__(self, url: Url) -> None:
        self._url = url
        self._session = requests.Session()
        self.size, self.version = 0, ""
        self._head = b""
        try:
            self._head = self.fetch(0, BUFFER_BYTES)
            if not self._head.startswith(_TIFF_SIGNATURES):
                raise UnreadableRaster(url, "is not a TIFF file. Give the address of the GeoTIFF itself.")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._session.close()

    def fetch(self, start: int, count: int) -> bytes:
        """Fewer than `count` bytes only at the end of the file."""
        end = min(start + count, self.size) if self.size else count
        if start >= end or end <= len(self._head):
            return self._head[start:end]
        headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
        return ask(self._session, self._url, headers, partial(self._take, start, end))

    def _take(self, start: int, end: int, response: requests.Response) -> bytes:
        self._check(response, start)
        wanted = min(end, self.size) - start
        content: bytes = response.raw.read(wanted)
        if len(content) < wanted:
            raise HTTPError
        return content

    def _check(self, response: requests.Response, start: int) -> None:
        code, headers = response.status_code, response.headers
        if code != 206 and headers.get("Content-Type", "").startswith("text/html"):
            raise UnreadableRaster(self._url, "is a web page. Give the address of the GeoTIFF itself.")
        part = re.fullmatch(rf"bytes {start}-\d+/(\d+)", headers.get("Content-Range", ""))
        if code != 206 or not part:
            raise UnreadableRaster(
                self._url, "is on a server that sends no byte ranges. Download it instead."
            )
        found = int(part[1]), headers.get("ETag") or headers.get("Last-Modified", "")
        if self.size and found != (self.size, self.version):
            raise changed(self._url)
        self.size, self.version = found
