"""Small pictures of tiles, with a mask laid over."""

import numpy as np
from PIL import Image, ImageOps

from consensus.classes import DEBRIS_CLASSES, Mask
from db.schema.tables import Tile
from debrislab.project.opening import OpenProject

OVERLAY_OPACITY = 0.55


def preview(project: OpenProject, tile: Tile, mask: Mask | None = None, side: int = 256) -> Image.Image:
    pixels = np.array(project.picture(tile).pixels)
    for debris_class in DEBRIS_CLASSES if mask is not None else ():
        marked = mask == debris_class.value
        pixels[marked] = (
            pixels[marked] * (1 - OVERLAY_OPACITY) + np.array(debris_class.colour) * OVERLAY_OPACITY
        )
    return ImageOps.contain(Image.fromarray(pixels), (side, side))
