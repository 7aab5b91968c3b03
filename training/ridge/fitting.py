"""Solving for a ridge head, with its threshold chosen on ground that it has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from consensus.classes import HIGH, LOW, NO_DATA
from consensus.scores import Confusion, dice
from training.backbones.interface import Backbone
from training.data.encoding import Encoder
from training.ridge.examples import Example, count_answers, with_features
from training.ridge.head import RidgeHead, class_logits, patches_of, to_cells

THRESHOLDS = tuple(np.geomspace(0.005, 0.7, 40).tolist())
NEARLY_BEST = 0.8
NEGATIVES_A_POSITIVE = 3
LEAST_VARIANCE = 0.05**2


@dataclass(frozen=True)
class Moments:
    """Sums over patches, which add up across tiles. Each patch's last channel is a constant 1."""

    products: Tensor
    with_targets: Tensor
    positives: int

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.products + other.products,
            self.with_targets + other.with_targets,
            self.positives + other.positives,
        )


@dataclass(frozen=True)
class RidgeFit:
    head: RidgeHead
    held_out: Confusion
    """(tiles, 3, 3): each example against the answer of a head that had not seen its fold."""


def fit_ridge(
    examples: Sequence[Example],
    folds: Sequence[int],
    encoder: Encoder,
    fold_done: Callable[[], None] = lambda: None,
) -> RidgeFit:
    """There must be two folds or more, each with a positive."""
    places = [np.flatnonzero(np.equal(folds, fold)).tolist() for fold in sorted(set(folds))]
    parts, moments = [[examples[index] for index in own] for own in places], []
    for part in parts:
        moments.append(moments_of(part, encoder, clear_weight(examples)))
        fold_done()
    counts = np.zeros((len(examples), len(THRESHOLDS), 3, 3), np.int64)
    for own, part, left_out in zip(places, parts, moments, strict=True):
        first, *others = (other for other in moments if other is not left_out)
        head = solve(sum(others, first), encoder.backbone)
        counts[own] = count_answers(part, encoder, partial(_scores, head), THRESHOLDS)
        fold_done()
    chosen = middle_of_the_best(weighted(counts, examples).sum(0))
    head = solve(sum(moments[1:], moments[0]), encoder.backbone, THRESHOLDS[chosen])
    return RidgeFit(head, counts[:, chosen])


def middle_of_the_best(counts: Confusion) -> int:
    """Of (thresholds, 3, 3). On a few tiles, where the very best lies is mostly chance."""
    dices = np.array([dice(own) or 0 for own in counts])
    nearly_best = np.flatnonzero(dices >= NEARLY_BEST * dices.max())
    return int(nearly_best[len(nearly_best) // 2])


def clear_weight(examples: Sequence[Example]) -> float:
    """Of a tile without debris. Together they would otherwise drown the few that have some."""
    positives = sum(example.positive for example in examples)
    return min(1, NEGATIVES_A_POSITIVE * positives / max(len(examples) - positives, 1))


def weighted(counts: Confusion, examples: Sequence[Example]) -> Confusion:
    """Each example's counts, along the first axis, by `clear_weight`."""
    weights = np.where([example.positive for example in examples], 1, clear_weight(examples))
    scaled: Confusion = (counts.T * weights).T.round().astype(np.int64)
    return scaled


def moments_of(examples: Sequence[Example], encoder: Encoder, of_clear: float) -> Moments:
    products, with_targets = torch.zeros(()), torch.zeros(())
    for features, masks in with_features(examples, encoder):
        patches = functional.pad(patches_of(features), (0, 1), value=1)
        kinds = torch.stack([masks != NO_DATA, masks == LOW, masks == HIGH], 1).float()
        valid, low, high = functional.adaptive_avg_pool2d(kinds, patches.shape[1]).unbind(1)
        seen = valid >= 0.5
        targets = torch.stack([high + low, high - low], -1)[seen] / valid[seen][:, None]
        weights = torch.where((high + low).amax((1, 2), keepdim=True) > 0, 1, of_clear).expand_as(seen)
        rows = patches[seen]
        weighted = rows.T * weights[seen]
        products, with_targets = products + weighted @ rows, with_targets + weighted @ targets
    return Moments(products, with_targets, sum(example.positive for example in examples))


def solve(moments: Moments, backbone: Backbone, threshold: float = 1.0) -> RidgeHead:
    """On standardised channels, which the head's weights then have folded in."""
    patches = moments.products[-1, -1].clamp(min=1e-6)
    products, with_targets = moments.products / patches, moments.with_targets / patches
    mean, mean_target = products[-1, :-1], with_targets[-1]
    covariance = products[:-1, :-1] - torch.outer(mean, mean)
    spread = covariance.diagonal().clamp(min=LEAST_VARIANCE).sqrt()[:, None]
    correlation = covariance / spread / spread.T
    correlation.diagonal().add_(penalty(moments.positives))
    wanted = (with_targets[:-1] - torch.outer(mean, mean_target)) / spread
    weights = torch.cholesky_solve(wanted, torch.linalg.cholesky(correlation)) / spread
    head = RidgeHead(backbone)
    head.linear.weight.copy_(weights.T)
    head.linear.bias.copy_(mean_target - mean @ weights)
    head.threshold.fill_(threshold)
    return head


def penalty(positives: int) -> float:
    """Fewer tiles with debris are more easily learnt by heart."""
    return float(np.clip(30 / max(positives, 1), 0.3, 1))


def _scores(head: RidgeHead, features: Tensor) -> Tensor:
    """As logits, on which a threshold acts as an offset."""
    return class_logits(*to_cells(head.linear(patches_of(features))).unbind(1))
