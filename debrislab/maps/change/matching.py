"""What became of debris between two maps of the same ground, whose pictures have been lined up."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from consensus.classes import NO_DATA, Flags, Mask, is_debris

ASKEW_METERS = 5.0
"""How far a pile may still lie from itself, as two cameras see a slope or a roof from different sides."""
SLIVER_METERS = 1.0
"""Two outlines of one pile differ by this much, whoever draws them."""


class Change(IntEnum):
    """A pixel with none of these has 0, or no data unless both flights show it."""

    CLEARED = 1
    REMAINING = 2
    NEW = 3
    NOT_LINED_UP = 4
    CORRECTED_ONCE = 5
    """By people, on one of the flights alone. Ground of these two kinds is not compared."""


def compare(earlier: Mask, later: Mask, meters_per_pixel: float) -> Mask:
    """The `Change` of each pixel, where it lies in `later`. Remaining and new add up to its debris.

    >>> earlier, later = np.zeros((2, 1, 16), np.uint8)
    >>> earlier[0, [1, 2, 8]], later[0, [2, 3, 14]] = 1, 2
    >>> compare(earlier, later, meters_per_pixel=4).tolist()
    [[0, 0, 2, 2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 3, 0]]
    """
    before, now = is_debris(earlier), is_debris(later)
    if before.any() and now.any():
        before = _lined_up(before, now, ASKEW_METERS / meters_per_pixel)
        reach = round(SLIVER_METERS / meters_per_pixel)
        before = (before & ~_slivers(before & ~now, now, reach)) | _slivers(now & ~before, before, reach)
    change = np.zeros(later.shape, np.uint8)
    change[before], change[now] = Change.CLEARED, Change.NEW
    change[before & now] = Change.REMAINING
    change[((earlier == NO_DATA) & ~before) | (later == NO_DATA)] = NO_DATA
    return change


def _lined_up(before: Flags, now: Flags, most_pixels: float) -> Flags:
    """`before`, with each group of piles moved to where it best covers `now`.

    Moving keeps a pile's area, so a street that was opened through it, or a half that was hauled away, counts
    in full.
    """
    reach = int(most_pixels)
    groups, _ = ndimage.label(ndimage.maximum_filter(before | now, reach + 1))
    moved = np.zeros(np.add(before.shape, 2 * reach), bool)
    for group, (rows, columns) in enumerate(ndimage.find_objects(groups), 1):
        piles, later = (flags[rows, columns] & (groups[rows, columns] == group) for flags in (before, now))
        down, right = (
            _best(_overlaps(piles, later, reach), most_pixels) if piles.any() and later.any() else (0, 0)
        )
        top, left = rows.start + reach + down, columns.start + reach + right
        moved[top : top + piles.shape[0], left : left + piles.shape[1]] |= piles
    return moved[reach : reach + before.shape[0], reach : reach + before.shape[1]]


def _overlaps(before: Flags, now: Flags, reach: int) -> NDArray[np.float64]:
    """The pixels in both, for each shift of `before` from -reach to reach, down and across."""
    shape = [fft.next_fast_len(side + reach + 1, real=True) for side in before.shape]
    spectrum = fft.rfft2(now.astype(float), shape) * fft.rfft2(before.astype(float), shape).conj()
    shifts = np.arange(-reach, reach + 1)
    counts: NDArray[np.float64] = fft.irfft2(spectrum, shape)[np.ix_(shifts, shifts)].round()
    return counts


def _best(overlaps: NDArray[np.float64], most_pixels: float) -> tuple[int, int]:
    """Pixels down and to the right. A tie goes to the shortest."""
    down, right = np.indices(overlaps.shape).reshape(2, -1) - len(overlaps) // 2
    far = np.hypot(down, right)
    best = np.lexsort((far, -overlaps.ravel(), far > most_pixels))[0]
    return int(down[best]), int(right[best])


def _slivers(difference: Flags, other: Flags, reach: int) -> Flags:
    """The parts of `difference` that are at most `reach` thick, and that near to `other`."""
    thick = ndimage.grey_opening(difference, size=(reach + 1, reach + 1))
    slivers: Flags = difference & ~thick & ndimage.maximum_filter(other, 2 * reach + 1)
    return slivers
