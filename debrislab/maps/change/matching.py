"""What became of debris between two maps of the same ground, which may lie a few metres apart."""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from consensus.classes import NO_DATA, Flags, Mask, is_debris
from debrislab.maps.raster.pasting import paste
from debrislab.maps.raster.sampling import MISPLACED_METERS

SLIVER_METERS = 1.0
"""Two outlines of one pile differ by this much, whoever draws them."""

Shift = tuple[int, int]
"""Pixels down and to the right."""


class Change(IntEnum):
    """A pixel with none of these has 0, or no data unless both flights show it."""

    CLEARED = 1
    REMAINING = 2
    NEW = 3


def compare(earlier: Mask, later: Mask, meters_per_pixel: float) -> Mask:
    """The `Change` of each pixel, where it lies in `later`. Remaining and new add up to its debris.

    >>> earlier, later = np.zeros((2, 1, 16), np.uint8)
    >>> earlier[0, [1, 2, 8]], later[0, [2, 3, 14]] = 1, 2
    >>> compare(earlier, later, meters_per_pixel=4).tolist()
    [[255, 0, 2, 2, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 3, 0]]
    """
    before, now, seen_before = is_debris(earlier), is_debris(later), earlier != NO_DATA
    if before.any() and now.any():
        before, common = _lined_up(before, now, MISPLACED_METERS / meters_per_pixel)
        seen_before = _moved(seen_before, common) | before
        reach = round(SLIVER_METERS / meters_per_pixel)
        before = (before & ~_slivers(before & ~now, now, reach)) | _slivers(now & ~before, before, reach)
    change = np.zeros(later.shape, np.uint8)
    change[before], change[now] = Change.CLEARED, Change.NEW
    change[before & now] = Change.REMAINING
    change[~seen_before | (later == NO_DATA)] = NO_DATA
    return change


def _lined_up(before: Flags, now: Flags, most_pixels: float) -> tuple[Flags, Shift]:
    """`before`, with each group of piles moved to where it best covers `now`, and the shift of them all.

    Moving keeps a pile's area, so a street that was opened through it, or a half that was hauled away, counts
    in full. Each group has its own shift, as a mosaic's frames do; a tie goes to that of them all.
    """
    reach = int(most_pixels)
    groups, _ = ndimage.label(ndimage.maximum_filter(before | now, reach + 1))
    boxes = dict(enumerate(ndimage.find_objects(groups), 1))

    def part(flags: Flags, group: int) -> Flags:
        own: Flags = flags[boxes[group]] & (groups[boxes[group]] == group)
        return own

    earlier_groups = np.unique(groups[before]).tolist()
    in_both = set(earlier_groups).intersection(np.unique(groups[now]).tolist())
    overlaps = {group: _overlaps(part(before, group), part(now, group), reach) for group in in_both}
    common = _best(sum(overlaps.values(), np.zeros((2 * reach + 1,) * 2)), most_pixels, (0, 0))
    moved = np.zeros(np.add(before.shape, 2 * reach), bool)
    for group in earlier_groups:
        down, right = _best(overlaps[group], most_pixels, common) if group in overlaps else common
        (rows, columns), piles = boxes[group], part(before, group)
        top, left = rows.start + reach + down, columns.start + reach + right
        moved[top : top + piles.shape[0], left : left + piles.shape[1]] |= piles
    return moved[reach : reach + before.shape[0], reach : reach + before.shape[1]], common


def _overlaps(before: Flags, now: Flags, reach: int) -> NDArray[np.float64]:
    """The pixels in both, for each shift of `before` from -reach to reach, down and across."""
    shape = [fft.next_fast_len(side + reach + 1, real=True) for side in before.shape]
    spectrum = fft.rfft2(now.astype(float), shape) * fft.rfft2(before.astype(float), shape).conj()
    shifts = np.arange(-reach, reach + 1)
    counts: NDArray[np.float64] = fft.irfft2(spectrum, shape)[np.ix_(shifts, shifts)].round()
    return counts


def _best(overlaps: NDArray[np.float64], most_pixels: float, usual: Shift) -> Shift:
    down, right = np.indices(overlaps.shape).reshape(2, -1) - len(overlaps) // 2
    # A shift of the full distance may be rounded outwards on both axes.
    too_far = np.hypot(down, right) > most_pixels + math.sqrt(0.5)
    best = np.lexsort((np.hypot(down - usual[0], right - usual[1]), -overlaps.ravel(), too_far))[0]
    return int(down[best]), int(right[best])


def _moved(flags: Flags, shift: Shift) -> Flags:
    moved = np.zeros_like(flags)
    paste(flags, moved, shift[1], shift[0])
    return moved


def _slivers(difference: Flags, other: Flags, reach: int) -> Flags:
    """The parts of `difference` that are at most `reach` thick, and that near to `other`."""
    thick = ndimage.grey_opening(difference, size=(reach + 1, reach + 1))
    slivers: Flags = difference & ~thick & ndimage.maximum_filter(other, 2 * reach + 1)
    return slivers
