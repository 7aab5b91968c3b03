"""A file on this computer, which answers the same questions as a `RemoteFile`."""

from pathlib import Path


class LocalFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.open("rb").close()  # GDAL would report a locked file as one of an unknown format.
        status = path.stat()
        self.size, self.version = status.st_size, str(status.st_mtime_ns)

    def fetch(self, start: int, count: int) -> bytes:
        with self._path.open("rb") as file:
            file.seek(start)
            return file.read(count)
