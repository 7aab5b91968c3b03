"""Handing GDAL a file that has no path of its own, through rasterio's interface for Python file systems."""

import io
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from types import FrameType

from rasterio.abc import MultiByteRangeResourceContainer

from imagery.ingest.byte_files import ByteFile, Fetch, Stream
from imagery.ingest.remote import BUFFER_BYTES

STEM_IN_GDAL = "image"


class Opener(MultiByteRangeResourceContainer):  # type: ignore[misc]
    """Shows GDAL a folder that holds only `files`, which are given by what follows their common stem.

    An exception cannot pass through GDAL, so it waits in `fault`, and no later read is to be trusted.
    """

    def __init__(self, files: Mapping[str, ByteFile]) -> None:
        self._files = {STEM_IN_GDAL + ending: file for ending, file in files.items()}
        self.fault: BaseException | None = None

    def _fetch(self, file: ByteFile, start: int, count: int) -> bytes:
        try:
            return b"" if self.fault else file.fetch(start, count)
        except BaseException as error:
            self.fault = error
            return b""

    def open(self, path: str, mode: str = "rb", **_: object) -> io.BufferedReader:
        if not self.isfile(path) or mode not in ("r", "rb"):
            raise FileNotFoundError(path)
        return _RangeReader(partial(self._fetch, self._files[path]), self.size(path))

    def isfile(self, path: str) -> bool:
        return path in self._files

    def isdir(self, path: str) -> bool:
        return False

    def ls(self, path: str) -> list[str]:
        return list(self._files)

    def mtime(self, path: str) -> int:
        return 0

    def size(self, path: str) -> int:
        return self._files[path].size if self.isfile(path) else 0

    def rm(self, path: str) -> None:
        raise PermissionError(path)


class _RangeReader(io.BufferedReader):
    def __init__(self, fetch: Fetch, size: int) -> None:
        super().__init__(Stream(fetch, size), BUFFER_BYTES)
        self._fetch = fetch

    def get_byte_ranges(self, offsets: Sequence[int], sizes: Sequence[int]) -> list[bytes]:
        """GDAL asks for each row of blocks as one range, and takes every answer to be of full length."""
        ranges = zip(offsets, sizes, strict=True)
        return [self._fetch(start, count).ljust(count, b"\0") for start, count in ranges]


@contextmanager
def raising_faults(openers: Sequence[Opener]) -> Iterator[None]:
    """Ends with an opener's fault, in place of whatever GDAL made of the bytes that it then lacked.

    Ctrl+C is such a fault too. It surfaces in the next Python code that GDAL calls, and would be lost there.
    """
    usual = signal.getsignal(signal.SIGINT)
    is_ours = callable(usual) and threading.current_thread() is threading.main_thread()

    def on_interrupt(number: int, frame: FrameType | None) -> None:
        try:
            usual(number, frame)  # type: ignore[misc, operator]
        except BaseException as error:
            for opener in openers:
                opener.fault = error
            owner = frame.f_locals.get("self") if frame and openers else None
            if not isinstance(owner, Opener | Stream | _RangeReader):
                raise

    try:
        if is_ours:
            signal.signal(signal.SIGINT, on_interrupt)
        yield
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, usual)
        for opener in openers:
            if opener.fault:
                raise opener.fault from None
