"""Bytes that can be read at any place: a file on a disk, on a server or in an archive."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from imagery.ingest.errors import changed

Fetch = Callable[[int, int], bytes]
"""Called with (start, count). It gives fewer bytes only at the end."""


class ByteFile(Protocol):
    size: int
    version: str
    """Changes when the file is written."""

    def fetch(self, start: int, count: int) -> bytes: ...


class DiskFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.open("rb").close()  # GDAL would report a locked file as one of an unknown format.
        status = path.stat()
        self.size, self.version = status.st_size, str(status.st_mtime_ns)

    def fetch(self, start: int, count: int) -> bytes:
        with self.path.open("rb", buffering=1024) as file:
            status = os.fstat(file.fileno())
            if (status.st_size, str(status.st_mtime_ns)) != (self.size, self.version):
                raise changed(self.path)
            file.seek(min(start, self.size))
            return file.read(min(count, self.size))


class Stream(io.RawIOBase):
    """For the libraries that want a file object."""

    def __init__(self, fetch: Fetch, size: int) -> None:
        self._fetch, self._size, self._position = fetch, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def read(self, size: int = -1, /) -> bytes:
        content = self._fetch(self._position, max(0, self._size - self._position) if size < 0 else size)
        self._position += len(content)
        return content

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        content = self.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)
