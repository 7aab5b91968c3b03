"""DINOv2 (Oquab et al., 2023), which has no text tower, under a small three-class decoder."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Dinov2Model

from consensus.classes import NO_DATA
from training.backbones.interface import LEVELS, Backbone, Decoder

PATCHES_A_SIDE = 18
WIDTH = 96
FINE_WIDTH = 16
UPSCALE = 4
DROPOUT = 0.2
BACKGROUND_LOGIT = 2.0
"""Most pixels are background; starting there saves the first steps."""


class ConvolutionalDecoder(Decoder):
    """Projects the patch tokens, mixes neighbouring patches, and splits each into 4 x 4 cells."""

    def __init__(self, blocks: int, width: int, patches_a_side: int) -> None:
        super().__init__()
        self.patches_a_side = patches_a_side
        self.output_size = patches_a_side * UPSCALE
        self.project = nn.Linear(blocks * width, WIDTH)
        self.mixers = nn.ModuleList(
            nn.Sequential(
                nn.GroupNorm(8, WIDTH),
                nn.GELU(),
                nn.Dropout2d(DROPOUT),
                nn.Conv2d(WIDTH, WIDTH, 3, padding=1),
            )
            for _ in range(2)
        )
        self.split = nn.Sequential(
            nn.GELU(), nn.Conv2d(WIDTH, FINE_WIDTH * UPSCALE**2, 1), nn.PixelShuffle(UPSCALE), nn.GELU()
        )
        self.classify = nn.Conv2d(FINE_WIDTH, LEVELS, 3, padding=1)
        self.classify.bias = nn.Parameter(torch.tensor([BACKGROUND_LOGIT, 0.0, 0.0]))

    def forward(self, features: Tensor) -> Tensor:
        patches = features[:, :, 1:].transpose(1, 2)
        # Blocks differ widely in scale, so each is normalised alone.
        patches = functional.layer_norm(patches, patches.shape[-1:]).flatten(2)
        patches = functional.dropout1d(patches.mT, DROPOUT, self.training).mT
        grid = self.project(patches).unflatten(1, (self.patches_a_side, -1)).permute(0, 3, 1, 2)
        for mixer in self.mixers:
            grid = grid + mixer(grid)
        logits: Tensor = self.classify(self.split(grid))
        return logits

    def loss(self, features: Tensor, masks: Tensor) -> Tensor:
        """Cross-entropy, plus soft Dice pooled over the batch for low, high and any debris."""
        logits = self(features).float()
        cross_entropy = functional.cross_entropy(logits, masks.long(), ignore_index=NO_DATA, reduction="sum")
        valid = masks != NO_DATA
        answer = _with_their_sum(logits.softmax(1)[:, 1:] * valid[:, None])
        truth = _with_their_sum(torch.stack([masks == level for level in range(1, LEVELS)], 1).float())
        dice = (2 * (answer * truth).sum((0, 2, 3)) + 1) / ((answer + truth).sum((0, 2, 3)) + 1)
        return cross_entropy / valid.sum().clamp(min=1) + 1 - dice.mean()


def _with_their_sum(channels: Tensor) -> Tensor:
    return torch.cat([channels, channels.sum(1, keepdim=True)], 1)


class Dinov2(Backbone):
    model_class = Dinov2Model

    @property
    def vision_config(self) -> Any:
        return self.model.config

    def defaults(self) -> dict[str, Any]:
        depth = self.vision_config.num_hidden_layers
        return {
            "steps": 600,
            "batch_size": 16,
            "views": 1,
            "validations": 10,
            "patience": 0,
            "input_size": PATCHES_A_SIDE * self.vision_config.patch_size,
            "blocks": sorted({block * depth // 12 for block in (3, 7, 9)}),
        }

    def tokens(self, images: Tensor) -> Tensor:
        tokens: Tensor = self.model.embeddings(images)
        return tokens

    def run_block(self, index: int, tokens: Tensor) -> Tensor:
        output: Tensor = self.model.encoder.layer[index](tokens)
        return output

    def new_decoder(self) -> Decoder:
        config = self.vision_config
        return ConvolutionalDecoder(
            len(self.blocks), config.hidden_size, self.input_size // config.patch_size
        )
