"""Damage that a file's own structure gives away, though GDAL decodes it without a word."""

import re
import zlib
from itertools import product

import simplejpeg
from rasterio.enums import Compression, Interleaving
from rasterio.io import DatasetReader
from rasterio.windows import Window

from imagery.ingest.byte_files import ByteFile
from imagery.ingest.errors import damaged
from imagery.ingest.locations import Location

LOST_JPEG_DATA = r"premature end|bad \w+ code|instead of RST"
"""libjpeg then makes up pixels, and only warns."""
MOST_STRAY_BYTES = 9
"""Some cameras leave a few after their pixels. More are left when damage has shifted the blocks."""
INFLATED_AT_ONCE = 2**16

_MARKER = re.compile(rb"\xff[^\x00\xff]")
_START, _END, _SCAN, _PROGRESSIVE = b"\xff\xd8", b"\xff\xd9", b"\xff\xda", (b"\xff\xc2", b"\xff\xca")


def check_jpeg(file: ByteFile, path: Location) -> None:
    """GDAL tells only of a JPEG file's first fault, which may be harmless, and never of data left over."""
    jpeg = _without_quirks(file.fetch(0, file.size))
    try:
        simplejpeg.decode_jpeg(jpeg, "GRAY", min_factor=8, min_height=1, strict=True)
    except ValueError as error:
        stray = re.search(r"(\d+) extraneous bytes", str(error))
        if stray and (count := int(stray[1])) > MOST_STRAY_BYTES:
            end = jpeg.index(_END, jpeg.index(_SCAN))
            is_damaged = len(set(jpeg[end - count : end])) > 1  # Else it is padding.
        else:
            is_damaged = bool(re.search(LOST_JPEG_DATA, str(error), re.IGNORECASE))
        if is_damaged:
            raise damaged(path, error) from error


def _without_quirks(jpeg: bytes) -> bytes:
    """Without the notes, stray bytes and odd scan settings that cameras put in a header."""
    segments, at = [_START], len(_START)
    while not segments[-1].startswith(_SCAN) and (marker := _MARKER.search(jpeg, at)):
        at = marker.end() + int.from_bytes(jpeg[marker.end() : marker.end() + 2])
        if marker[0] < b"\xff\xe0":
            segments.append(jpeg[marker.start() : at])
    if not any(segment.startswith(_PROGRESSIVE) for segment in segments):
        segments[-1] = segments[-1][:-3] + bytes((0, 63, 0))  # All 64 coefficients, at once.
    return b"".join([*segments, memoryview(jpeg)[at:], _END])


class DeflateChecksums:
    """libtiff stops once a block has its pixels, and so misses the checksum if damage has made it longer."""

    def __init__(self, dataset: DatasetReader, file: ByteFile, path: Location) -> None:
        self._dataset, self._file, self._path = dataset, file, path
        self._bands = dataset.indexes if dataset.interleaving is Interleaving.band else [1]
        self._applies = dataset.driver == "GTiff" and dataset.compression is Compression.deflate
        self._checked: set[tuple[int, int, int]] = set()

    def check(self, window: Window) -> None:
        if not self._applies:
            return
        spans = zip(window.toranges(), self._dataset.block_shapes[0], strict=True)
        rows, columns = (range(start // side, (end - 1) // side + 1) for (start, end), side in spans)
        for block in product(self._bands, rows, columns):
            if block not in self._checked:
                band, row, column = block
                self._inflate(
                    *(block_tag(self._dataset, tag, band, column, row) for tag in ("OFFSET", "SIZE"))
                )
                self._checked.add(block)

    def _inflate(self, offset: int, size: int) -> None:
        decoder = zlib.decompressobj()
        try:
            for start in range(0, size, INFLATED_AT_ONCE):
                decoder.decompress(self._file.fetch(offset + start, min(INFLATED_AT_ONCE, size - start)))
            if size and not decoder.eof:
                raise zlib.error("a block has no end")
        except zlib.error as error:
            raise damaged(self._path, error) from error


def block_tag(
    dataset: DatasetReader, name: str, band: int, column: int, row: int, overview: int | None = None
) -> int:
    """The OFFSET or SIZE of a TIFF's block, in bytes; 0 if it has no such block."""
    return int(dataset.get_tag_item(f"BLOCK_{name}_{column}_{row}", "TIFF", band, overview) or 0)
