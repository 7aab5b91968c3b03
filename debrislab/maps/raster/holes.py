"""Which blocks of a map from version 0.1.0, which took black holes for ground, must be made again."""

from imagery.images import Picture
from imagery.ingest.holes import LEAST_SIDE_METERS

MOST_PREVIEW_NOISE = 7


def may_have_holes(preview: Picture, side_meters: float) -> bool:
    black = (preview.pixels.max(axis=2) <= MOST_PREVIEW_NOISE) & preview.valid
    return bool(black.mean() * side_meters**2 >= LEAST_SIDE_METERS**2 / 4)
