"""Random changes that leave a tile's labels true, so that an encoder can't learn it by heart."""

import math

import torch
from torch import Tensor
from torch.nn import functional

ZOOM = 0.25
"""The most that a tile is enlarged or shrunk, as a logarithm."""
CONTRAST, BRIGHTNESS, TINT = 0.15, 0.3, 0.075
"""The most by which each changes, in the units of a normalised image."""


def varied(images: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """Each image with its mask: mirrored, turned, zoomed and shifted alike, and in another light."""
    count = len(images)
    with torch.autocast(images.device.type, enabled=False):  # Places need all of float32.
        scale, angle = _within(ZOOM, count).exp(), _within(math.pi, count)
        mirror, cos, sin = torch.randint(2, (count,)) * 2 - 1, scale * angle.cos(), scale * angle.sin()
        across, down = _within(1, 2, count) * ((1 - scale).abs() + ZOOM / 2)
        moves = torch.stack([cos * mirror, -sin, across, sin * mirror, cos, down], 1).view(count, 2, 3)
        images = _moved(images, moves, "bilinear")
        masks = _moved(masks[:, None].float(), moves, "nearest")[:, 0].to(masks.dtype)
    gain = 1 + _within(CONTRAST, count, 1, 1, 1)
    offset = _within(BRIGHTNESS, count, 1, 1, 1) + _within(TINT, count, 3, 1, 1)
    return images * gain.to(images) + offset.to(images), masks


def _within(limit: float, *shape: int) -> Tensor:
    return (torch.rand(shape) * 2 - 1) * limit


def _moved(rasters: Tensor, moves: Tensor, mode: str) -> Tensor:
    """Ground beyond a tile's edge is its mirror image."""
    places = functional.affine_grid(moves.to(rasters), list(rasters.shape), align_corners=False)
    return functional.grid_sample(rasters, places, mode, "reflection", align_corners=False)
