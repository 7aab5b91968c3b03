"""The paper's Table 1, pooled over pixels and in the paper's own per-image convention."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from consensus.classes import HIGH, LOW, NO_DEBRIS
from consensus.scores import ANY_DEBRIS, Confusion

CLASS_KEYS = {NO_DEBRIS: "no_debris", LOW: "low", HIGH: "high"}

Row = dict[str, float | None]


def paper_table(tiles: Sequence[Confusion]) -> dict[str, dict[str, Row] | None]:
    """By subset, then convention, then figure. A subset with no tiles is None."""
    counts = np.array(tiles)
    positive = counts[:, list(ANY_DEBRIS)].any((1, 2))
    debris_free = ~positive & counts.any((1, 2))
    return {"positive": _subset(counts[positive]), "debris_free": _subset(counts[debris_free])}


def per_image_dice(counts: Confusion) -> NDArray[np.float64]:
    """(tiles, 3, 3) counts to each tile's mean Dice over the classes; one that both sides lack scores 1."""
    means: NDArray[np.float64] = np.nan_to_num(_by_class(counts)["dice"], nan=1).mean(-1)
    return means


def _subset(counts: Confusion) -> dict[str, Row] | None:
    if not len(counts):
        return None
    per_image = {name: np.nan_to_num(values, nan=1).mean(0) for name, values in _by_class(counts).items()}
    return {"pooled": _row(_by_class(counts.sum(0))), "per_image": _row(per_image)}


def _by_class(counts: Confusion) -> dict[str, NDArray[np.float64]]:
    """NaN where a figure is 0 over 0."""
    hits, truth, answer = np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(-1), counts.sum(-2)
    with np.errstate(invalid="ignore"):
        return {
            "dice": 2 * hits / (truth + answer),
            "iou": hits / (truth + answer - hits),
            "precision": hits / answer,
            "recall": hits / truth,
        }


def _row(figures: dict[str, NDArray[np.float64]]) -> Row:
    row: Row = {name: float(np.nanmean(figures[name])) for name in ("dice", "iou")}
    for name, values in figures.items():
        for level, key in CLASS_KEYS.items():
            row[f"{name}_{key}"] = None if np.isnan(values[level]) else float(values[level])
    return row
