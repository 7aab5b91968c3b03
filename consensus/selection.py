"""Which unlabelled tiles are most worth people's time.

A tile's looks are (vectors, width): one vector for its texture, then others for what it shows.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from consensus.classes import NO_DEBRIS, Flags

Floats = NDArray[np.floating]

PEAK_SHARE = 0.02
"""A tile is judged by this share of its pixels, as one pile makes it positive."""
PROMISE_WEIGHT, PROBE_WEIGHT, DEBRIS_WEIGHT, DOUBT_WEIGHT = 0.2, 0.35, 0.35, 0.1
LIKENESS_WEIGHT = 0.1
MOST_VARIED = 2000
"""Tiles further down keep their order, as comparing each with each takes too long."""
RIDGE = 1.0


def appeal(chances: Floats, valid: Flags) -> tuple[float, float]:
    """How likely a tile is to hold debris, and how unsure the model is. `chances` is (3, height, width)."""
    nothing = chances[NO_DEBRIS][valid]
    if not nothing.size:
        return 0.0, 0.0
    peak = max(round(PEAK_SHARE * nothing.size), 1)
    debris = 1 - float(np.partition(nothing, peak - 1)[:peak].mean())
    return debris, 1 - float(chances.max(axis=0)[valid].mean())


def resemblance(batches: Iterable[Floats], usual: Floats, known: Floats, positive: Flags) -> Floats:
    """How much each tile in `batches` looks like the `known` tiles that are `positive`, and not the rest.

    It is a ridge regression, which finds more debris with few labels than a decoder does.
    """
    examples = _directions(known - usual)
    targets = positive - min(positive.mean(), 0.5)  # Positives alone still point somewhere.
    fitted = np.linalg.solve(examples @ examples.T + RIDGE * np.eye(len(known)), targets)
    weights = (fitted @ examples).astype(np.float32)
    return np.concatenate([_directions(looks - usual) @ weights for looks in batches])


def rank_tiles(promise: Floats, appeals: Floats, looks: Floats, known: Floats, positive: Flags) -> list[int]:
    """The indices of the tiles with this `promise`, these `appeals` and these `looks`, best first.

    The signals are used as ranks, being on no common scale. A tile loses rank for looking like one that is
    ahead of it.
    """
    usual = looks.mean(axis=0)
    signals = np.column_stack([promise, resemblance([looks], usual, known, positive), appeals])
    weights = [PROMISE_WEIGHT, PROBE_WEIGHT, DEBRIS_WEIGHT, DOUBT_WEIGHT]
    worth = np.apply_along_axis(_ranks, 0, signals) / len(looks) @ weights
    head, tail = np.split(np.argsort(-worth, kind="stable"), [MOST_VARIED])
    return [*head[_varied(worth[head], _directions(looks[head] - usual))].tolist(), *tail.tolist()]


def _ranks(values: Floats) -> Floats:
    """From 1. Ties share their mean rank.

    >>> _ranks(np.array([0.5, 0.1, 0.5])).tolist()
    [2.5, 1.0, 2.5]
    """
    _, kinds, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (counts.cumsum() - (counts - 1) / 2)[kinds]
    return ranks


def _varied(worth: Floats, directions: Floats) -> list[int]:
    cosines, likeness, order = directions @ directions.T, np.zeros(len(worth)), []
    for _ in range(len(worth)):
        order.append(best := int(np.argmax(worth - LIKENESS_WEIGHT * likeness)))
        likeness = np.maximum(likeness, cosines[best])
        likeness[best] = np.inf
    return order


def _directions(offsets: Floats) -> Floats:
    """Tiles of one survey all look alike to an encoder; what matters is how they differ from the usual.

    Texture counts as much as all the other vectors together.
    """
    squares = np.einsum("tvw,tvw->tv", offsets, offsets)
    squares[:, 1:] = squares[:, 1:].sum(axis=1, keepdims=True)
    directions: Floats = offsets / np.sqrt(2 * squares + 1e-12)[..., None]
    return directions.reshape(len(offsets), -1)
