"""Simulated annotators: each paints the true mask with faults of their own."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.segmentation import expand_labels

from consensus.classes import HIGH, LOW, NO_DATA, NO_DEBRIS, Mask, is_debris, with_no_data


@dataclass(frozen=True)
class Habits:
    outline_px: int
    """How far outside a piece their brush goes."""
    miss_rate: float
    """Share of the separate pieces that they overlook."""
    confusion_rate: float
    """Share of the tiles on which they take scattered pieces for piles."""
    phantom_rate: float
    """Share of the tiles on which they mark something that is no debris."""
    seconds_per_mask: float


CAREFUL = Habits(outline_px=1, miss_rate=0.04, confusion_rate=0.0, phantom_rate=0.0, seconds_per_mask=95)
OVER_LABELER = Habits(
    outline_px=2, miss_rate=0.0, confusion_rate=0.15, phantom_rate=0.16, seconds_per_mask=70
)
UNDER_LABELER = Habits(outline_px=0, miss_rate=0.3, confusion_rate=0.0, phantom_rate=0.0, seconds_per_mask=45)


def simulated_mask(truth: Mask, habits: Habits, rng: np.random.Generator) -> Mask:
    pieces, count = ndimage.label(is_debris(truth))
    noticed = np.concatenate([[False], rng.random(count) >= habits.miss_rate])
    mask: Mask = np.where(noticed[pieces], truth, NO_DEBRIS)
    if count and habits.outline_px:
        mask = expand_labels(mask, habits.outline_px)
    if rng.random() < habits.confusion_rate:
        mask[mask == LOW] = HIGH
    if rng.random() < habits.phantom_rate:
        field = ndimage.gaussian_filter(rng.standard_normal(truth.shape), max(truth.shape) / 18)
        mask[(field > np.quantile(field, 0.95)) & (mask == NO_DEBRIS)] = LOW
    return with_no_data(mask, truth != NO_DATA)
