"""Whether two pictures of one cell show the same moment."""

import numpy as np
from scipy import ndimage

from imagery.images import Picture

MIN_PIXELS = 64


def changed_share(one: Picture, other: Picture) -> float | None:
    """Of the ground that both show. None if that is too little to judge."""
    both = ndimage.binary_erosion(one.valid & other.valid, iterations=2, border_value=1)
    if both.sum() < MIN_PIXELS:
        return None
    first, second = (
        ndimage.gaussian_filter(p.pixels.astype(np.float32), (1, 1, 0))[both] for p in (one, other)
    )
    return float((np.abs(first - second).max(axis=1) > 30).mean())
