"""One layer in longitude and latitude, with a style that QGIS loads beside it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from affine import Affine
from rasterio.features import shapes

from consensus.classes import NO_DEBRIS
from imagery.files.crs import LONLAT, transformer
from imagery.files.qgis import Look, by_value
from imagery.label_formats.interface import LabelledTile
from imagery.label_formats.json_records import create_json, write_list
from imagery.label_formats.legend import CLASS_NAMES
from imagery.masks import CLASS_COLOURS

WHITE = (255, 255, 255)
DEGREE_DECIMALS = 9
"""A tenth of a millimetre, so that every pixel comes back."""


def write(folder: Path, tiles: Iterable[LabelledTile]) -> None:
    (folder / "debris.qml").write_bytes(_style().encode())
    with create_json(folder / "debris.geojson") as file:
        file.write('{"type":"FeatureCollection","features":')
        write_list(file, (feature for tile in tiles for feature in _features(tile)))
        file.write("}\n")


def _features(tile: LabelledTile) -> Iterator[dict[str, Any]]:
    """The tile's whole square comes first, as "no debris": it says that the rest was looked at too."""
    place = tile.place
    assert place is not None, "only georeferenced tiles are written"
    to_lonlat = transformer(f"EPSG:{place.epsg}", LONLAT).transform
    square = shapely.box(place.west, place.north - place.meters, place.west + place.meters, place.north)
    height, width = tile.mask.shape
    to_ground = Affine(place.meters / width, 0, place.west, 0, -place.meters / height, place.north)
    marked = shapes(tile.mask, tile.mask != NO_DEBRIS, transform=to_ground)
    outlines = [(shapely.geometry.shape(outline), int(value)) for outline, value in marked]
    for outline, value in [(square, NO_DEBRIS), *outlines]:
        lonlat = shapely.transform(
            shapely.orient_polygons(outline),
            lambda points: np.column_stack(to_lonlat(*points.T)).round(DEGREE_DECIMALS),
        )
        properties = {
            "class": CLASS_NAMES[value],
            "tile": tile.name,
            "event": tile.event,
            "flight": place.flight,
            "split": tile.split,
        }
        yield {"type": "Feature", "properties": properties, "geometry": shapely.geometry.mapping(lonlat)}


def _style() -> str:
    """Tiles are white outlines, and classes are see-through."""
    looks = {name: Look(name, CLASS_COLOURS[value]) for value, name in CLASS_NAMES.items()}
    return by_value("class", looks | {CLASS_NAMES[NO_DEBRIS]: Look(CLASS_NAMES[NO_DEBRIS], WHITE, fill=0)})
