"""Which pixels annotators dispute, and when that is enough to hold a tile for a lead."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from consensus.classes import NO_DATA, NO_DEBRIS, Flags, Mask, is_debris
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
    merged = ceiling_mean(masks)
    disputed = int(disputed_pixels(masks, tolerance_px).sum())
    return Dispute(
        share_of_debris=disputed / max(int(is_debris(merged).sum()), 1),
        share_of_tile=disputed / max(int((merged != NO_DATA).sum()), 1),
    )
