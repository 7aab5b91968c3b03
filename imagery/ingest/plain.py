"""Cutting images that lie on no map."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice, pairwise, product
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from consensus.errors import DebrislabError
from imagery.files.names import safe_file_name
from imagery.images import FORMATS, Picture, encode_picture
from imagery.ingest.byte_files import Stream
from imagery.ingest.cutting import evenly
from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.local import open_local
from imagery.ingest.locations import Location
from imagery.ingest.reader import SourceReader, from_rgba, to_rgba
from imagery.ingest.room import PROBED_TILES, require_room_for_tiles
from imagery.ingest.source import Source
from imagery.ingest.tiles import (
    MAX_TILE_PIXELS,
    CutReport,
    CutTile,
    check_fine_enough,
    check_tile_meters,
    half_covered,
    tile_pixels,
)
from imagery.progress import Progress, silent

UNSCALED_TILE_PIXELS = 512

_TO_UPRIGHT = {
    2: (False, True, False),
    3: (True, True, False),
    4: (True, False, False),
    5: (False, False, True),
    6: (True, False, True),
    7: (True, True, True),
    8: (False, True, True),
}
"""By EXIF orientation: whether to reverse the stored rows, reverse the columns, and then swap the two."""


def cut_plain(
    source: Source, tile_meters: float, report: CutReport, progress: Progress = silent
) -> Iterator[CutTile]:
    """A small image as one tile, as it is; a larger one in pieces of equal size, so that none is a sliver.

    Raises `DebrislabError` if the image's scale is too coarse for `tile_meters`.
    """
    check_tile_meters(tile_meters)
    if not source.is_one_tile and source.meters_per_pixel:
        check_fine_enough(source.path, source.meters_per_pixel, tile_meters)
    try:
        with closing(SourceReader(source)) as reader:
            yield from _cut(reader, tile_meters, report, progress)
    except UnreadableRaster as error:
        report.failures[source.path] = str(error)


def require_room_for_plain(folder: Path, sources: Sequence[Source], tile_meters: float) -> None:
    def pixels(source: Source) -> int:
        gsd, is_cut = source.meters_per_pixel, not source.is_one_tile
        scale = min(1, MAX_TILE_PIXELS * gsd / tile_meters) if gsd and is_cut else 1
        return round(source.width * source.height * scale**2)

    def probes() -> Iterator[tuple[int, int]]:
        for source in evenly(sources, PROBED_TILES):
            with suppress(DebrislabError):  # It is named when its turn comes.
                for tile in islice(cut_plain(source, tile_meters, CutReport()), 1):
                    yield int(tile.picture.valid.sum()), len(tile.png)

    require_room_for_tiles(folder, sum(map(pixels, sources)), probes())


def _cut(
    reader: SourceReader, tile_meters: float, report: CutReport, progress: Progress
) -> Iterator[CutTile]:
    source = reader.source
    gsd, is_cut = source.meters_per_pixel, not source.is_one_tile
    side = MAX_TILE_PIXELS if not is_cut else round(tile_meters / gsd) if gsd else UNSCALED_TILE_PIXELS
    reverse_rows, reverse_columns, swap = _TO_UPRIGHT.get(_orientation(source.path), (False, False, False))
    rows, columns = _spans(source.height, side, reverse_rows), _spans(source.width, side, reverse_columns)
    total = len(rows) * len(columns)
    upright = np.s_[:: -1 if reverse_rows else 1, :: -1 if reverse_columns else 1]
    for done, ((row, top, bottom), (column, left, right)) in enumerate(product(rows, columns)):
        progress("Cutting tiles", done, total)
        stored = reader.read((left, top, right, bottom), step=max(1, side // MAX_TILE_PIXELS))
        if not (half_covered(stored.valid) if is_cut else stored.valid.any()):
            report.left_out += 1
            continue
        picture = Picture(stored.pixels[upright], stored.valid[upright])
        extent = (right - left, bottom - top)
        if swap:
            picture = Picture(picture.pixels.swapaxes(0, 1), picture.valid.T)
            row, column, extent = column, row, extent[::-1]
        name, meters_per_pixel = safe_file_name(source.path.stem), gsd
        if is_cut:
            name += f"_r{row:02}_c{column:02}"
        if is_cut and gsd:
            size = tile_pixels(tile_meters, gsd)
            picture, meters_per_pixel = _on_square(picture, extent, size / side, size), gsd * side / size
        picture = Picture(
            np.ascontiguousarray(picture.pixels * picture.valid[..., None]), picture.valid.copy()
        )
        png = encode_picture(picture)
        yield CutTile(name, None, picture, png, meters_per_pixel, source.sha256, (source.sha256,))
    progress("Cutting tiles", total, total)


def _spans(length: int, side: int, reverse: bool) -> list[tuple[int, int, int]]:
    """(upright number, stored start, stored end) of equal pieces up to `side` long, in stored order."""
    count = math.ceil(length / side)
    edges = pairwise(length * number // count for number in range(count + 1))
    spans = [(number, start, end) for number, (start, end) in enumerate(edges)]
    return (
        [(number, length - end, length - start) for number, start, end in spans[::-1]] if reverse else spans
    )


def _on_square(picture: Picture, extent: tuple[int, ...], scale: float, size: int) -> Picture:
    """Pads with no-data, so that every tile spans the same ground and the model sees one scale."""
    width, height = (max(1, round(length * scale)) for length in extent)
    square = Image.new("RGBA", (size, size))
    square.paste(to_rgba(picture).resize((width, height), Image.Resampling.BICUBIC))
    return from_rgba(square)


def _orientation(path: Location) -> int:
    if not isinstance(path, Path):
        return 1
    try:
        file = open_local(path)
        stream = io.BufferedReader(Stream(file.fetch, file.size))
        with warnings.catch_warnings(action="ignore"), Image.open(stream, formats=FORMATS) as image:
            # The PNG class's own method decodes the whole image, looking for EXIF data after the pixels.
            return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))
    except (OSError, SyntaxError, ValueError, TypeError, Image.DecompressionBombError):
        return 1  # Too large or too unusual for Pillow: keep it as it is stored.
