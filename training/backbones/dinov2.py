"""DINOv2 (Oquab et al., 2023), which has no text tower, under a small three-class decoder."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Dinov2Model

from consensus.classes import NO_DATA, NO_DEBRIS
from training.backbones.interface import LEVELS, Backbone, Decoder

PATCHES_A_SIDE, THOROUGH_PATCHES_A_SIDE = 18, 13
WIDTH, DETAIL_WIDTH = 64, 128
UPSCALE = 4
BACKGROUND_LOGIT = 2.0
"""Most pixels are background; starting there saves the first steps."""
TILE_LOSS_WEIGHT = 0.3
GATE_WEIGHT = 2.5
GATE_POSITIVES = 200
"""With fewer positive tiles the gate counts for less, as it learns them by heart."""
LEAST_SPREAD = 0.05
LEAST_STEPS, MOST_STEPS, STEPS_A_POSITIVE = 40, 300, 4


class ConvolutionalDecoder(Decoder):
    """Projects the patch tokens, mixes neighbouring patches, and splits each into 4 x 4 cells.

    Where an edge runs within a patch, it also reads from the first block, which knows most of small things.
    And it judges whether the whole tile holds debris. That judgement, the gate, weighs on every cell.
    """

    background_offsets = tuple(quarter / 4 for quarter in range(-32, 17))
    mean: Tensor
    spread: Tensor
    gate_weight: Tensor
    background_offset: Tensor

    def __init__(self, blocks: int, width: int, patches_a_side: int, mask_size: int, dropout: float) -> None:
        super().__init__()
        channels, self.block_width = blocks * width, width
        self.patches_a_side, self.mask_size, self.dropout = patches_a_side, mask_size, dropout
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))
        self.register_buffer("gate_weight", torch.zeros(()))
        self.register_buffer("background_offset", torch.zeros(()))
        self.project = nn.Linear(channels, WIDTH)
        self.mixers = nn.ModuleList(
            nn.Sequential(
                nn.GroupNorm(8, WIDTH),
                nn.GELU(),
                nn.Dropout2d(dropout),
                nn.Conv2d(WIDTH, WIDTH, 3, padding=1),
            )
            for _ in range(2)
        )
        self.classify = nn.Conv2d(WIDTH, LEVELS, 1)
        self.classify.bias = nn.Parameter(torch.tensor([BACKGROUND_LOGIT, 0.0, 0.0]))
        self.outline = nn.Sequential(nn.Conv2d(WIDTH, UPSCALE**2, 1), nn.PixelShuffle(UPSCALE))
        self.judge_tile = nn.Linear(2 * WIDTH, 1)
        self.detail = nn.Sequential(
            nn.Linear(width, DETAIL_WIDTH), nn.GELU(), nn.Linear(DETAIL_WIDTH, UPSCALE**2)
        )
        self.register_load_state_dict_pre_hook(_fill_in_detail)

    def suit(self, features: Tensor, positive_tiles: int) -> None:
        patches = _patches(features).flatten(0, 1)
        self.mean.copy_(patches.mean(0))
        self.spread.copy_(patches.std(0, correction=0).clamp(min=LEAST_SPREAD))
        self.gate_weight.fill_(GATE_WEIGHT * min(1, positive_tiles / GATE_POSITIVES))

    def set_background_offset(self, offset: float) -> None:
        self.background_offset.fill_(offset)

    def forward(self, features: Tensor) -> Tensor:
        logits, tile_logits = self._cells_and_tiles(features)
        doubt = -functional.logsigmoid(tile_logits) - math.log(2)  # Nothing, at even odds.
        logits[:, NO_DEBRIS] += (self.gate_weight * doubt + self.background_offset)[:, None, None]
        return logits

    def loss(self, features: Tensor, masks: Tensor) -> Tensor:
        """Cross-entropy for pixels and tiles, plus soft Dice over the batch for low, high and any debris.

        The cells are enlarged, as in a prediction, so that they learn to put an edge between two of them.
        """
        logits, tile_logits = self._cells_and_tiles(features)
        logits = functional.interpolate(logits, self.mask_size, mode="bilinear")
        log_chances, valid = logits.log_softmax(1), masks != NO_DATA
        cross_entropy = functional.nll_loss(log_chances, masks.long(), ignore_index=NO_DATA, reduction="sum")
        answer = _with_their_sum(log_chances[:, 1:].exp() * valid[:, None])
        truth = _with_their_sum(torch.stack([masks == level for level in range(1, LEVELS)], 1).float())
        dice = (2 * (answer * truth).sum((0, 2, 3)) + 1) / ((answer + truth).sum((0, 2, 3)) + 1)
        tile_loss = functional.binary_cross_entropy_with_logits(
            tile_logits, truth.amax((1, 2, 3)), valid.float().amax((1, 2))
        )
        return cross_entropy / valid.sum().clamp(min=1) + 1 - dice.mean() + TILE_LOSS_WEIGHT * tile_loss

    def _cells_and_tiles(self, features: Tensor) -> tuple[Tensor, Tensor]:
        # Dropout of whole channels, folded into the scale to spare a pass over the features.
        scale = functional.dropout(
            (1 / self.spread).expand(len(features), 1, -1), self.dropout, self.training
        )
        patches = _patches(features).sub_(self.mean)
        detail = self.detail(patches[..., : self.block_width] / self.spread[: self.block_width])
        grid = self._as_grid(self.project(patches * scale))
        for mixer in self.mixers:
            grid = grid + mixer(grid)
        grid = functional.gelu(grid)
        cells_a_side = self.patches_a_side * UPSCALE
        logits = functional.interpolate(self.classify(grid).contiguous(), cells_a_side, mode="bilinear")
        edges = self.outline(grid) + functional.pixel_shuffle(self._as_grid(detail), UPSCALE)
        logits = torch.cat([logits[:, :1] + edges, logits[:, 1:]], 1)
        tile_logits = self.judge_tile(torch.cat([grid.mean((2, 3)), grid.amax((2, 3))], 1))[:, 0]
        return logits.float(), tile_logits.float()

    def _as_grid(self, patches: Tensor) -> Tensor:
        return torch.unflatten(patches, 1, (self.patches_a_side, -1)).permute(0, 3, 1, 2)


def _fill_in_detail(decoder: ConvolutionalDecoder, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """The first release's decoders lack this part. With zeros there, they answer as they did."""
    own = decoder.detail.state_dict(prefix=f"{prefix}detail.")
    if own.keys().isdisjoint(state):
        state.update({name: torch.zeros_like(tensor) for name, tensor in own.items()})


def _patches(features: Tensor) -> Tensor:
    """(tiles, patches, channels), as a copy."""
    return torch.cat(features[:, :, 1:].unbind(1), -1)


def _with_their_sum(channels: Tensor) -> Tensor:
    return torch.cat([channels, channels.sum(1, keepdim=True)], 1)


class Dinov2(Backbone):
    model_class = Dinov2Model

    @property
    def layers(self) -> nn.ModuleList:
        layers: nn.ModuleList = self.model.encoder.layer
        return layers

    @property
    def vision_config(self) -> Any:
        return self.model.config

    def defaults(self) -> dict[str, Any]:
        depth = self.vision_config.num_hidden_layers
        return {
            "learning_rate": 2e-3,
            "batch_size": 16,
            "views": 2,
            "validations": 10,
            "patience": 0,
            "dropout": 0.2,
            "input_size": PATCHES_A_SIDE * self.vision_config.patch_size,
            "blocks": sorted({block * depth // 12 for block in (3, 7, 9)}),
        }

    def usual_steps(self, positive_tiles: int) -> int:
        """A decoder that starts from nothing soon learns a few positives by heart."""
        return min(MOST_STEPS, max(LEAST_STEPS, STEPS_A_POSITIVE * positive_tiles))

    def thorough_recipe(self) -> dict[str, Any]:
        """A smaller input halves the time."""
        side = THOROUGH_PATCHES_A_SIDE * self.vision_config.patch_size
        return super().thorough_recipe() | {"input_size": side}

    def tokens(self, images: Tensor) -> Tensor:
        tokens: Tensor = self.model.embeddings(images)
        return tokens

    def run_block(self, index: int, tokens: Tensor) -> Tensor:
        output: Tensor = self.layers[index](tokens)
        return output

    def encode(self, images: Tensor) -> Tensor:
        """Blocks differ widely in scale, so each token is normalised."""
        features = super().encode(images)
        return functional.layer_norm(features, features.shape[-1:])

    def new_decoder(self) -> Decoder:
        config = self.vision_config
        return ConvolutionalDecoder(
            len(self.blocks),
            config.hidden_size,
            self.input_size // config.patch_size,
            self.input_size,
            self.settings.dropout or 0,
        )
