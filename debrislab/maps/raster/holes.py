"""Gaps in a mosaic that are filled with black and not marked. Shadows and water are never that even."""

import math

import numpy as np
from scipy import ndimage

from consensus.classes import Flags
from imagery.images import Picture

LEAST_SIDE_METERS, LEAST_SIDE_PIXELS = 8, 5
MOST_NOISE, MOST_PREVIEW_NOISE = 1, 7


def black_holes(picture: Picture, meters_per_pixel: float) -> Flags:
    """Black is taken to go on beyond the picture, so that a hole leaves no sliver along its edge."""
    side = max(math.ceil(LEAST_SIDE_METERS / meters_per_pixel), LEAST_SIDE_PIXELS) | 1
    black = _darker(picture, MOST_NOISE)
    if np.count_nonzero(black & picture.valid) < side:
        return np.zeros(black.shape, bool)
    cores = ndimage.minimum_filter(black, side, mode="nearest")
    holes: Flags = ndimage.maximum_filter(cores, side, mode="nearest")
    return holes


def may_have_holes(preview: Picture, side_meters: float) -> bool:
    black_m2 = (_darker(preview, MOST_PREVIEW_NOISE) & preview.valid).mean() * side_meters**2
    return bool(black_m2 >= LEAST_SIDE_METERS**2 / 4)


def _darker(picture: Picture, most: int) -> Flags:
    red, green, blue = np.moveaxis(picture.pixels, 2, 0)
    dark: Flags = np.maximum(np.maximum(red, green), blue) <= most
    return dark
