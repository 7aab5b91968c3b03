"""Which pixels annotators dispute, and when that is enough to hold a tile for a lead."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.segmentation import expand_labels

from consensus.classes import HIGH, LOW, NO_DATA, NO_DEBRIS, Flags, Mask, is_debris
from consensus.rules.ceiling_mean import ceiling_mean
from consensus.rules.majority import lower_median


@dataclass(frozen=True)
class HoldSettings:
    tolerance_px: int = 2
    share_of_debris: float = 0.30
    share_of_tile: float = 0.0025


@dataclass(frozen=True)
class Dispute:
    share_of_debris: float
    share_of_tile: float
    lone_share: float = 0.0
    """Of the disputed pixels, those that most call no debris at all. The rest are low against high."""

    def is_contested(self, settings: HoldSettings) -> bool:
        return self.share_of_debris > settings.share_of_debris and self.share_of_tile > settings.share_of_tile


def disputed_pixels(masks: Mask, tolerance_px: int) -> Flags:
    """Where the ceiling-mean is above the lower median everywhere within `tolerance_px`.

    A thicker outline is not disputed; a lone fragment or a lone "high" is.

    >>> thin, thick = [[1, 0, 0, 0, 0, 0]], [[1, 1, 1, 0, 0, 1]]
    >>> disputed_pixels(np.uint8([thin, thin, thick]), 2).astype(int).tolist()
    [[0, 0, 0, 0, 0, 1]]
    """
    median = lower_median(masks)
    valid = median != NO_DATA
    rows, columns = np.ogrid[-tolerance_px : tolerance_px + 1, -tolerance_px : tolerance_px + 1]
    disk = rows**2 + columns**2 <= tolerance_px**2
    supported = ndimage.maximum_filter(np.where(valid, median, NO_DEBRIS), footprint=disk, mode="constant")
    disputed: Flags = valid & (ceiling_mean(masks) > supported)
    return disputed


def measure_dispute(masks: Mask, tolerance_px: int) -> Dispute:
    merged, disputed = ceiling_mean(masks), disputed_pixels(masks, tolerance_px)
    count = int(disputed.sum())
    return Dispute(
        share_of_debris=count / max(int(is_debris(merged).sum()), 1),
        share_of_tile=count / max(int((merged != NO_DATA).sum()), 1),
        lone_share=int((lower_median(masks[:, disputed]) == NO_DEBRIS).sum()) / max(count, 1),
    )


def disputed_regions(masks: Mask, tolerance_px: int) -> NDArray[np.int32]:
    """Numbers each connected dispute from 1, so that it can be kept or dropped as one.

    A region includes the tolerated rim around it, or dropping it would leave that rim behind.

    >>> thin, thick = [[1, 0, 0, 0, 0, 0, 0]], [[1, 1, 1, 1, 0, 0, 1]]
    >>> disputed_regions(np.uint8([thin, thin, thick]), 2).tolist()
    [[0, 1, 1, 1, 0, 0, 2]]
    """
    cores, _ = ndimage.label(disputed_pixels(masks, tolerance_px), structure=np.ones((3, 3)))
    above_majority = ceiling_mean(masks) > lower_median(masks)
    return np.where(above_majority, expand_labels(cores, tolerance_px + 1), 0).astype(np.int32)


def differ_widely(first: Mask, second: Mask, settings: HoldSettings) -> bool:
    """Whether two masks, on where debris is, differ by enough to hold a tile."""
    binary = np.stack([np.where(mask == HIGH, LOW, mask) for mask in (first, second)])
    return measure_dispute(binary, settings.tolerance_px).is_contested(settings)


def disagreement(masks: Mask) -> Mask:
    """For a heat map: the percentage of annotators who differ from the majority, at each pixel.

    >>> disagreement(np.uint8([[[0, 0, 0]], [[0, 0, 1]], [[0, 2, 2]]])).tolist()
    [[0, 33, 66]]
    """
    dissent = ((masks != lower_median(masks)) & (masks != NO_DATA)).sum(axis=0)
    percent: Mask = (100 * dissent // len(masks)).astype(np.uint8)
    return percent
