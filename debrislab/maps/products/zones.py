"""Zones: a user's parcels, districts or road buffers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pyproj
import shapely

from consensus.errors import DebrislabError
from debrislab.maps.products.ground import Floats
from imagery.files.crs import LONLAT
from imagery.layers import LayerFile, LayerKind, VectorLayer, read_layers

ZONES = LayerKind(
    noun="zones",
    dimension=2,
    how_to_choose="Choose with --zones-layer:",
    if_other_shapes="Lines and points enclose no ground: buffer them in a GIS first.",
)
HIT_AREA_M2 = 10.0
EQUAL_AREA = "EPSG:6933"


@dataclass(frozen=True)
class ZoneChoice:
    files: Sequence[LayerFile] = ()
    layers: Sequence[str] = ()
    """Needed only of a file that has several layers of polygons."""
    hit_area_m2: float = HIT_AREA_M2


@dataclass(frozen=True)
class Zones(VectorLayer):
    """One layer."""

    m2: Floats
    hit_area_m2: float
    """A zone with at least this much debris is hit."""


def read_zones(choice: ZoneChoice) -> list[Zones]:
    check_hit_area(choice.hit_area_m2)
    return [
        Zones(**vars(layer), m2=_ground_m2(layer), hit_area_m2=choice.hit_area_m2)
        for layer in read_layers(choice.files, ZONES, choice.layers)
    ]


def check_hit_area(m2: float) -> None:
    if not 0 <= m2 < math.inf:
        raise DebrislabError(f"The least area for a hit can't be {m2:g}. Give 0 or more square metres.")


def _ground_m2(layer: VectorLayer) -> Floats:
    # Without `force_over`, longitudes past 180 would go to the other edge of the world.
    flatten = pyproj.Transformer.from_crs(LONLAT, EQUAL_AREA, always_xy=True, force_over=True)
    m2: Floats = shapely.area(shapely.transform(layer.shapes, flatten.transform, interleaved=False))
    return m2
