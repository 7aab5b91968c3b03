"""A close picture of a stretch. It is read from the imagery, as a block's own is too coarse."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np
from PIL import ImageDraw

from consensus.classes import NO_DATA
from debrislab.maps.products.ground import Bounds
from debrislab.maps.products.views import BACKGROUND, CLASS_COLOURS, Frame, View
from debrislab.maps.raster.planning import Coverage
from debrislab.maps.raster.sampling import ClassReader
from debrislab.maps.roads.survey import Judged
from imagery.images import Picture
from imagery.ingest import Mosaic

PICTURE_METERS = 80
PICTURE_PIXELS = 400
MARK_ALPHA = 90
"""Fainter than on the map: the reader must see what lies on the road."""

Imagery = Callable[[Bounds], Iterable[tuple[Bounds, Picture]]]
"""Square pictures that cover some ground."""


def imagery_of(coverage: Coverage) -> Imagery:
    def cells_under(bounds: Bounds) -> Iterator[tuple[Bounds, Picture]]:
        side = coverage.layout.tiles.tile_meters
        west, south, east, north = (math.floor(at / side) for at in bounds)
        cells = list(product(range(west, east + 1), range(south, north + 1)))
        with Mosaic(coverage.layout.tiles, coverage.sources) as mosaic:
            # The map names a damaged file already.
            for (column, row), picture in mosaic.read(cells, coverage.layout.window, {}).items():
                yield (column * side, row * side, (column + 1) * side, (row + 1) * side), picture

    return cells_under


def picture_of(judged: Judged, reader: ClassReader, imagery: Imagery) -> dict[str, Any]:
    """With the stretch outlined where the road was taken to lie."""
    east, north = judged.stretch.middle.tolist()
    view = View(Frame.around(east, north, PICTURE_METERS, PICTURE_PIXELS))
    for bounds, picture in imagery(view.frame.bounds):
        if view.shows(bounds):
            view.draw_imagery(bounds, picture)
    eastings, northings = view.frame.centres()
    classes = reader.at(eastings, northings[:, None])
    view.marks = np.where(classes == NO_DATA, len(CLASS_COLOURS) + 1, classes).astype(np.uint8)

    outline = judged.stretch.outline(judged.passage.moved_m) - (east, north)
    points = (outline * (1, -1) / PICTURE_METERS + 0.5) * PICTURE_PIXELS
    for colour, width in (("black", 5), ("white", 3)):
        ImageDraw.Draw(view.imagery).line(points.ravel().tolist(), colour, width, "curve")
    return view.as_data([*CLASS_COLOURS, BACKGROUND], MARK_ALPHA)
