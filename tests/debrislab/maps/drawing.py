"""Maps drawn from shapes in metres, so that their truth is known."""

import json

import numpy as np
import shapely
from rasterio.features import rasterize
from shapely import affinity

from consensus.classes import HIGH, LOW, NO_DATA
from imagery.files.crs import LONLAT, projected
from tests.debrislab.maps.mapped import Mapped

METERS = 200
WEST, SOUTH = 660_000, 3_312_000


def on_ground(shape):
    return affinity.translate(shape, WEST, SOUTH)


def drawn(folder, piles=(), scattered=(), unseen=(), pixel=0.2, ground=None):
    """A square of `METERS` in four blocks. The shapes count east and north from its south-west corner.

    `ground` gives the imagery's grey at such places.
    """
    side = round(METERS / pixel)
    kinds = {LOW: scattered, HIGH: piles, NO_DATA: unseen}
    shapes = [(shape, value) for value, own in kinds.items() for shape in own]
    classes = np.zeros((side, side), np.uint8)
    if shapes:
        rasterize(shapes, out=classes, transform=(pixel, 0, 0, 0, -pixel, METERS))
    centres = (np.arange(side) + 0.5) * pixel
    grey = ground(*np.meshgrid(centres, METERS - centres)) if ground else 90
    return Mapped(folder, classes, pixel, side // 2, (WEST, SOUTH + METERS), grey=grey)


def disc(east, north, radius):
    return shapely.Point(east, north).buffer(radius)


def write_features(path, features, corner=(WEST, SOUTH), epsg=32616):
    """A GeoJSON file in degrees, of shapes that count from `corner`, each with its attributes."""
    shapes = np.array([affinity.translate(shape, *corner) for shape, _ in features])
    records = [
        {"type": "Feature", "geometry": shape.__geo_interface__, "properties": attributes}
        for shape, (_, attributes) in zip(projected(shapes, f"EPSG:{epsg}", LONLAT), features, strict=True)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": records}))
    return path
