"""Sharing a checked total out among zones. The model says where debris lies, and the sample how much."""

import numpy as np

from consensus.classes import HIGH, LOW
from consensus.estimates import Estimate
from debrislab.maps.products.facts import Ground
from debrislab.maps.products.ground import Floats

DEBRIS = [LOW, HIGH]
MAX_PASSES = 200
NEGLIGIBLE_M2 = 1e-6


def adjusted_m2(zones: Floats, whole_map: Floats, estimate: Estimate) -> Floats:
    """(zones, 2): low and high. Of zones that tile the map, they add up to the estimate.

    The last two axes of both arrays are the kinds of `Ground` and the classes. A zone of which nothing was
    ingested has no share, and gets NaN.
    """
    unlabelled, labelled = whole_map[Ground.MODELLED], whole_map[Ground.LABELLED]
    modelled, labels = zones[:, Ground.MODELLED], zones[:, Ground.LABELLED]
    to_share = (_class_totals(estimate) - labelled[DEBRIS]).clip(min=0)
    # The ground outside every zone takes its share too.
    parts = np.vstack([modelled, (unlabelled - modelled.sum(axis=0)).clip(min=0)])
    ground = parts.sum(axis=1)
    shares = _shares(parts[:, DEBRIS], ground, unlabelled[DEBRIS], unlabelled.sum())
    adjusted = labels[:, DEBRIS] + _within(shares * to_share, ground)[:-1]
    return np.where((modelled + labels).any(axis=1, keepdims=True), adjusted, np.nan)


def _class_totals(estimate: Estimate) -> Floats:
    """Each figure is rounded on its own. The class with the wider range makes up the difference."""
    classes = estimate.low_m2, estimate.high_m2
    totals = np.array([one.value for one in classes], float)
    totals[np.argmax([one.half_width for one in classes])] += estimate.debris_m2.value - totals.sum()
    return totals


def _shares(debris: Floats, ground: Floats, all_debris: Floats, all_ground: float) -> Floats:
    """In proportion to the debris of each class or, if there is none of it, to the ground."""
    by_ground = ground[:, None] / max(all_ground, NEGLIGIBLE_M2)
    return np.where(all_debris > NEGLIGIBLE_M2, debris / all_debris.clip(min=NEGLIGIBLE_M2), by_ground)


def _within(debris: Floats, ground: Floats) -> Floats:
    """What a part has no ground for goes to those that have."""
    fitted = debris
    for _ in range(MAX_PASSES):
        fitted = debris * (ground / debris.sum(axis=1).clip(min=NEGLIGIBLE_M2)).clip(max=1)[:, None]
        excess, room = (debris - fitted).sum(axis=0), ground - fitted.sum(axis=1)
        has_room = room > NEGLIGIBLE_M2
        if excess.sum() < NEGLIGIBLE_M2 or not has_room.any():
            break
        taking = fitted * has_room[:, None]
        debris = fitted + excess * _shares(taking, room * has_room, taking.sum(axis=0), room[has_room].sum())
    return fitted
