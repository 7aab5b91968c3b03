"""Cutting a tile into patches of like colour, which an annotator picks with one click each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage.measure import label
from skimage.segmentation import felzenszwalb

from consensus.classes import Flags, Pixels


class Coarseness(NamedTuple):
    scale: float
    """Felzenszwalb's: the larger, the more colours may differ within a patch."""
    smallest_pixels: int
    working_side: int
    """A larger tile is reduced to this first. Half the side takes a fifth of the time."""


COARSENESS = {1: Coarseness(20, 12, 1024), 2: Coarseness(30, 10, 512), 3: Coarseness(110, 40, 512)}
PIXELS_AT_FULL_DETAIL = 256**2


def superpixels(pixels: Pixels, valid: Flags, coarseness: int) -> NDArray[np.int32]:
    """A label for each pixel: 0 where there is no data, and from 1 up for patches that each hang together.

    Felzenszwalb's patches follow a plank from end to end, where SLIC's grid would chop it up or drown it.
    """
    scale, smallest, side = COARSENESS[coarseness]
    # On a coarse tile, a whole piece is only a few pixels.
    smallest = max(coarseness + 1, round(smallest * min(1, valid.size / PIXELS_AT_FULL_DETAIL)))
    image = Image.fromarray(pixels)
    size = image.size
    image.thumbnail((side, side), Image.Resampling.BOX, reducing_gap=None)
    found = felzenszwalb(np.asarray(image), scale=scale, sigma=0.5, min_size=smallest).astype(np.int32)
    patches = np.asarray(Image.fromarray(found).resize(size, Image.Resampling.NEAREST))
    labels: NDArray[np.int32] = label(np.where(valid, patches + 1, 0), connectivity=2).astype(np.int32)
    return labels
