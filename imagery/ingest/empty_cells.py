"""Cells that gave no tile. No row tells of them, so a stopped ingest would read them all again."""

from contextlib import suppress
from pathlib import Path


class EmptyCells:
    """By a digest of each cell and its sources. The file only saves time: it may be lost or cut short."""

    def __init__(self, path: Path) -> None:
        self._path, self._digests = path, set[bytes]()
        with suppress(OSError):
            self._digests = set(path.read_bytes().split())

    def __contains__(self, digest: str) -> bool:
        return digest.encode() in self._digests

    def add(self, digest: str) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                file.write(f"\n{digest}".encode())

    def forget(self) -> None:
        with suppress(OSError):
            self._path.unlink()
