"""How readily a decoder says debris, chosen on val.

A decoder that has seen few positives ranks pixels well but is sure of almost none, and so marks too little.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from consensus.classes import HIGH, LOW, NO_DATA, NO_DEBRIS
from consensus.scores import ANY_DEBRIS, Confusion, dice

NEARLY_BEST = 0.98


def counts_by_offset(logits: Tensor, masks: Tensor, offsets: Sequence[float]) -> Tensor:
    """(offsets, 3, 3): the confusion counts if each rising offset were added to the background's logit."""
    valid = masks != NO_DATA
    none, low, high = (logits[:, level][valid].float() for level in (NO_DEBRIS, LOW, HIGH))
    offsets_passed = torch.bucketize(low.maximum(high) - none, torch.tensor(offsets))
    cells = offsets_passed * 9 + masks[valid] * 3 + torch.where(high > low, HIGH, LOW)
    found = torch.bincount(cells, minlength=9 * (len(offsets) + 1)).view(-1, 3, 3)
    unmarked = found.cumsum(0)[:-1]
    counts = found.sum(0) - unmarked
    counts[..., NO_DEBRIS] = unmarked.sum(-1)
    return counts


def choose_offset(counts: Confusion, offsets: Sequence[float]) -> tuple[float, Confusion]:
    """The most cautious offset whose Dice is nearly the best, and its counts; 0 if val gives no hint.

    Dice is flat around its peak, and a survey holds far more clear ground than val does. But where 0 is as
    good as a higher offset that spares no false alarm, a small val is no reason to move.
    """
    dices = np.array([dice(own) or 0 for own in counts])
    index = unmoved = offsets.index(0)
    if dices.any():
        false_alarms = counts[:, NO_DEBRIS, list(ANY_DEBRIS)].sum(1)
        nearly_best = np.flatnonzero(dices >= NEARLY_BEST * dices.max()).tolist()
        index = min(nearly_best, key=lambda other: (false_alarms[other], abs(other - unmoved)))
    return offsets[index], counts[index]
