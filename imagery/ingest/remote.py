"""A file on a web server, read by byte ranges.

GDAL's own /vsicurl/ can't keep what the manual promises. It quotes a URL's secrets in its errors and logs,
and mixes the blocks of a file that is replaced in mid-read. It reports a refusal in mid-read as a damaged
block, does not repeat a transfer that is cut, and ignores Retry-After. Through rasterio it gives neither the
size nor the ETag that a file is known by. So GDAL sees only bytes.
"""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import responses

import requests
from urllib3.exceptions import HTTPError, ReadTimeoutError

from imagery.ingest.errors import UnreadableRaster, changed
from imagery.ingest.locations import Url

STALL_SECONDS = 20
TRIES = 3
BUFFER_BYTES = 2**14
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


class _Transient(Exception):
    """A failure that another try may get past. Its text follows the URL in a message."""


class RemoteFile:
    def __init__(self, url: Url) -> None:
        if url.secret is None:
            raise UnreadableRaster(url, "is a URL, which is read only where it is given on the command line.")
        self._url, self._address = url, url.secret
        self._session = requests.Session()
        self.size, self.version, self.modified = 0, "", 0.0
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
        for _ in range(TRIES):
            # The libraries' errors quote the address, so none is kept as a cause.
            try:
                return self._request(start, end)
            except _Transient as error:
                fault = str(error)
            except (requests.Timeout, ReadTimeoutError):
                fault = f"sent nothing for {STALL_SECONDS:g} seconds. Check the network, and try again."
                break
            except requests.exceptions.SSLError:
                fault = "has no certificate that this computer trusts. Check the address."
            except requests.ConnectionError:
                fault = "cannot be reached. Check the address and the network, and try again."
            except HTTPError:
                fault = "was cut off in mid-transfer. Check the network, and try again."
            except (requests.RequestException, ValueError):
                fault = "leads to no file. Check the address."
                break
        raise UnreadableRaster(self._url, fault)

    def _request(self, start: int, end: int) -> bytes:
        headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}
        with self._session.get(
            self._address, headers=headers, stream=True, timeout=STALL_SECONDS
        ) as response:
            self._check(response, start)
            wanted = min(end, self.size) - start
            content: bytes = response.raw.read(wanted)
            if len(content) < wanted:
                raise HTTPError
            return content

    def _check(self, response: requests.Response, start: int) -> None:
        code, headers = response.status_code, response.headers
        answer = f"answered {code} {responses.get(code, '')}".rstrip()
        if code >= 500 or code == 429:
            raise _Transient(f"{answer}. Try again later.")
        if code in (401, 403):
            raise UnreadableRaster(
                self._url, f"{answer}. If it is signed, put it in quotes, or get a fresh one."
            )
        if code >= 300:
            raise UnreadableRaster(self._url, f"{answer}. Check the address.")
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
        with suppress(ValueError):
            self.modified = parsedate_to_datetime(headers.get("Last-Modified", "")).timestamp()
