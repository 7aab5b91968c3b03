"""The head itself, which takes a decoder's place on either backbone."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.backbones.interface import Backbone, Decoder

MOST_BLOCKS = 3
"""The deepest. A fit's memory grows with the square of the channels."""
UPSCALE = 4
SHARPNESS = 3.0
"""The logit of debris where the score is twice the threshold."""


def patches_of(features: Tensor) -> Tensor:
    """(tiles, side, side, channels). Each token is normalised, or a few of huge norm would decide all."""
    tokens = functional.layer_norm(features[:, -MOST_BLOCKS:, 1:].float(), features.shape[-1:])
    side = math.isqrt(tokens.shape[2])
    return torch.cat(tokens.unbind(1), -1).view(len(tokens), side, side, -1)


def to_cells(scores: Tensor) -> Tensor:
    """(tiles, side, side, n) to (tiles, n, cells, cells). Half of a score is that of the patches around."""
    grid = scores.permute(0, 3, 1, 2)
    mixed = (grid + functional.avg_pool2d(grid, 3, 1, 1, count_include_pad=False)) / 2
    return functional.interpolate(mixed, scale_factor=UPSCALE, mode="bilinear")


def class_logits(debris: Tensor, lean: Tensor) -> Tensor:
    """The likelier density gets `debris`, so that it alone decides against no debris."""
    return torch.stack([torch.zeros_like(debris), debris - lean.relu(), debris - (-lean).relu()], 1)


class RidgeHead(Decoder):
    """Two scores for each patch: its share of debris, and its share of high less that of low density."""

    threshold: Tensor

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.linear = nn.Linear(len(backbone.blocks[-MOST_BLOCKS:]) * backbone.vision_config.hidden_size, 2)
        self.register_buffer("threshold", torch.ones(()))
        self.requires_grad_(False)

    def forward(self, features: Tensor) -> Tensor:
        debris, lean = (to_cells(self.linear(patches_of(features))) / self.threshold).unbind(1)
        return SHARPNESS * class_logits(debris - 1, lean)

    def loss(self, features: Tensor, masks: Tensor) -> Tensor:
        raise NotImplementedError("A ridge is solved, not trained.")
