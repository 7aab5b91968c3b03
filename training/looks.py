"""How a tile looks, in a few vectors from a small picture of it."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from imagery.images import Picture
from training.backbones.interface import Backbone
from training.data.encoding import Encoder

PATCHES_A_SIDE = 6
LOOKS_VERSION = 1
"""Raise it when the same picture and settings come to give other looks."""


class Looker:
    """It shares the backbone's weights, whose `fingerprint` it is given."""

    def __init__(self, backbone: Backbone, fingerprint: str) -> None:
        self._backbone = small = copy.copy(backbone)
        small.input_size = min(PATCHES_A_SIDE * small.vision_config.patch_size, small.input_size)
        inputs = (
            small.input_size,
            small.settings.resize,
            small.settings.pixel_mean,
            small.settings.pixel_std,
        )
        self.identity = repr((LOOKS_VERSION, fingerprint, small.compute.precision, small.blocks, inputs))

    def looks(self, pictures: Sequence[Picture]) -> NDArray[np.float32]:
        small = self._backbone
        images = Encoder(small).normalised(picture.pixels for picture in pictures)
        return small.compute.in_parts(lambda part: looks_of(small.encode(part).float()), images).numpy()


def looks_of(features: Tensor) -> Tensor:
    """(tiles, 1 + blocks, width): the first block's class token, which sums up texture, then mean patches."""
    # Each patch counts the same, or the few tokens of huge norm would decide the mean.
    tokens = functional.layer_norm(features, features.shape[-1:])
    return torch.cat([tokens[:, :1, 0], tokens[:, :, 1:].mean(2)], 1)
