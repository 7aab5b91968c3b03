"""Whether two files' pictures of some cells show the same moment.

Exposure, compression, resampling and a small shift are no difference. A patch of ground that has changed is,
and so is detail that matches nowhere. `benchmarks/moments.py` tries the thresholds on real imagery.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.optimize import isotonic_regression

from consensus.classes import Flags
from imagery.images import Picture

Levels = NDArray[np.float32]
"""(height, width, colours), blurred."""
Curve = tuple[NDArray[np.float64], NDArray[np.float64]]
"""Levels of one picture, and those that stand for them in another."""

PIXEL_METERS = 1.0
"""Pictures are compared no finer than this."""
MIN_PIXELS = 48
MAX_SHIFT = 3
FAINT_DETAIL = 2.5
MATCHING_DETAIL = 0.5
"""A correlation."""
CHANGED_LEVELS = 20
CHANGED_PIXELS = 20
CHANGED_M2 = 50
"""A patch has at least both: a shed or a heap of debris, but no car."""
BURNT_OUT = 235
PLAIN_EXPOSURE = 20
"""Without detail in common, a greater step in colour is other ground, not another exposure."""
CURVE_STEP = 8
CURVE_PIXELS = 100_000


@dataclass(frozen=True)
class _Aligned:
    one: Levels
    other: Levels
    shared: Flags
    detail_matches: bool | None
    """None where the detail is too faint to tell."""


def pictures_differ(
    pairs: Iterable[tuple[Picture, Picture]], pixel_meters: float, *, grey: bool = False
) -> bool:
    """Each pair shows one cell at one size. `grey` compares brightness alone."""
    cells = [cell for one, other in pairs if (cell := _align(one, other, grey))]
    if not cells:
        return False
    verdicts = [cell.detail_matches for cell in cells]
    if verdicts.count(False) > verdicts.count(True) and 3 * verdicts.count(False) >= len(cells):
        return True
    # Both ways: a curve from the picture that has a new colour can explain that colour away.
    swapped = [replace(cell, one=cell.other, other=cell.one) for cell in cells]
    least = max(CHANGED_PIXELS, CHANGED_M2 / pixel_meters**2)
    return any(_largest_change(way) >= least for way in (cells, swapped))


def _align(one: Picture, other: Picture, grey: bool) -> _Aligned | None:
    both = one.valid & other.valid
    shared = ndimage.minimum_filter(both, 2 * MAX_SHIFT + 1, mode="nearest")
    if shared.sum() < MIN_PIXELS:
        return None
    first, second = (_blurred(picture, both, grey) for picture in (one, other))
    detail, other_detail = _detail(first)[shared], _detail(second)
    detail -= detail.mean()
    rows, columns = np.nonzero(shared)
    shifts = np.array(list(product(range(-MAX_SHIFT, MAX_SHIFT + 1), repeat=2)))
    shifted = np.pad(other_detail, MAX_SHIFT)[
        rows + MAX_SHIFT + shifts[:, :1], columns + MAX_SHIFT + shifts[:, 1:]
    ]
    correlations = (shifted * detail).mean(axis=1) / (shifted.std(axis=1) * detail.std() + 1e-6)
    faint, strong = sorted((detail.std(), other_detail[shared].std()))
    if correlations.max() >= MATCHING_DETAIL and strong >= FAINT_DETAIL:
        back = -shifts[correlations.argmax()]
        shared &= ndimage.shift(both, back, order=0)
        return _Aligned(first, np.roll(second, back, axis=(0, 1)), shared, True)
    # A copy that skips pixels has far more grain than one that averages them.
    can_tell = faint >= FAINT_DETAIL and strong <= 2 * faint
    return _Aligned(first, second, shared, False if can_tell else None)


def _blurred(picture: Picture, valid: Flags, grey: bool) -> Levels:
    """No-data takes no part."""
    levels = picture.pixels.astype(np.float32)
    levels = levels.mean(axis=2, keepdims=True) if grey else levels
    weights = valid[..., None].astype(np.float32)
    sums, shares = (ndimage.gaussian_filter(part, (1, 1, 0)) for part in (levels * weights, weights))
    blurred: Levels = np.where(shares > 0.01, sums / shares.clip(0.01), levels[valid].mean(axis=0))
    return blurred


def _detail(levels: Levels) -> Levels:
    brightness = levels.mean(axis=2)
    detail: Levels = brightness - ndimage.gaussian_filter(brightness, 3)
    return detail


def _largest_change(cells: Sequence[_Aligned]) -> int:
    """The pixels in the largest patch of `one` that `other`, in the same exposure, does not foretell."""
    ones = np.concatenate([cell.one[cell.shared] for cell in cells])
    others = np.concatenate([cell.other[cell.shared] for cell in cells])
    step = max(1, len(ones) // CURVE_PIXELS)
    fit = _rising_curve if any(cell.detail_matches for cell in cells) else _small_step
    curves = [fit(other, one) for one, other in zip(ones[::step].T, others[::step].T, strict=True)]
    return max(_largest_patch(cell, curves) for cell in cells)


def _rising_curve(given: Levels, wanted: Levels) -> Curve:
    steps = (given // CURVE_STEP).astype(int)
    found, counts = np.unique(steps, return_counts=True)
    knots, medians = (np.array([np.median(one[steps == step]) for step in found]) for one in (given, wanted))
    return knots, isotonic_regression(medians, weights=counts).x


def _small_step(given: Levels, wanted: Levels) -> Curve:
    ends = np.array([0.0, 255.0])
    return ends, ends + np.clip(np.median(wanted - given), -PLAIN_EXPOSURE, PLAIN_EXPOSURE)


def _largest_patch(cell: _Aligned, curves: Sequence[Curve]) -> int:
    toned = np.dstack([np.interp(cell.other[..., band], *curve) for band, curve in enumerate(curves)])
    # A level is as foretold if that lies a pixel away. A burnt-out one may stand for any brighter.
    least, most = ndimage.minimum_filter(toned, (3, 3, 1)), ndimage.maximum_filter(toned, (3, 3, 1))
    most[cell.other >= BURNT_OUT] = 255
    changed = (np.maximum(least - cell.one, cell.one - most) > CHANGED_LEVELS).any(axis=2)
    patches, _ = ndimage.label(changed & cell.shared, np.ones((3, 3)))
    return int(np.bincount(patches.ravel())[1:].max(initial=0))
