"""Labelled tiles as a ridge learns from them, and as any head is scored on them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from consensus.classes import Mask, is_debris
from consensus.scores import Confusion
from training.data.encoding import Encoder, Source, in_batches
from training.fitting.calibration import counts_by_offset

MASK_SIDE = 144
"""Both backbones' patches divide it."""


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    block: str
    """Of ground."""
    source: Source
    mask: Mask
    positive: bool

    @classmethod
    def of(cls, name: str, block: str, source: Source, whole_mask: Mask) -> "Example":
        small = Image.fromarray(whole_mask).resize((MASK_SIDE, MASK_SIDE), Image.Resampling.NEAREST)
        return cls(name, block, source, np.array(small), bool(is_debris(whole_mask).any()))


def with_features(examples: Sequence[Example], encoder: Encoder) -> Iterator[tuple[Tensor, Tensor]]:
    """Features and masks, a few tiles at a time."""
    for batch in in_batches(examples):
        masks = torch.from_numpy(np.stack([example.mask for example in batch]))
        yield encoder.features([example.source for example in batch]), masks


@torch.no_grad()
def count_answers(
    examples: Sequence[Example],
    encoder: Encoder,
    answer: Callable[[Tensor], Tensor],
    offsets: Sequence[float] = (0.0,),
) -> Confusion:
    """(tiles, offsets, 3, 3): the counts if each offset were added to the background's logit of `answer`."""
    counts = []
    for features, masks in with_features(examples, encoder):
        logits = functional.interpolate(answer(features).float(), MASK_SIDE, mode="bilinear")
        counts += [
            counts_by_offset(own[None], mask[None], offsets) for own, mask in zip(logits, masks, strict=True)
        ]
    return torch.stack(counts).numpy()
