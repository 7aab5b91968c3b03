"""The narrowest gap that debris leaves on a stretch of road.

All arrays here are strips: the ground along a centre line, straightened, at `STEP` metres a pixel. Rows run
along the road, and the line lies between the two middle columns.
"""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from consensus.classes import NO_DATA, Flags, Mask, is_debris

STEP = 0.25
MISPLACED_METERS = 5.0
"""How far imagery may lie from a centre line. NOAA states 3 to 5 m for its own."""
BLOCKED_UNDER_METERS = 3.0
"""A truck is 2.6 m wide without its mirrors."""
PRECISION_METERS = 0.5
SPECK_M2 = 1.0
BESIDE_METERS = 5.0
"""How far past the road's furthest place a bank of debris is looked for."""
LEAST_BANK = 0.25
"""By how much of its length the ground on each side of a lane must hold more debris than the lane."""
COST_A_METER = 0.03
"""The cover that each metre of a move must take off the road: a bank's does, and a short pile's does not."""

_CORNERS_JOIN = np.ones((3, 3), bool)


class State(StrEnum):
    """The worst first. None says that a road can be driven: trees, wires and water are not mapped."""

    BLOCKED = "blocked"
    NARROWED = "narrowed"
    UNSEEN = "unseen"
    NO_DEBRIS_SEEN = "no debris seen"


class Finding(StrEnum):
    """What holds wherever the road lies, the worst first. The state is that of its likeliest place alone."""

    BLOCKED = "blocked"
    BLOCKED_UNLESS_MISPLACED = "blocked, unless misplaced"
    MAY_BE_BLOCKED = "may be blocked"
    NARROWED = "narrowed"
    MAY_BE_NARROWED = "may be narrowed"
    UNSEEN = "unseen"
    NO_DEBRIS_SEEN = "no debris seen"


@dataclass(frozen=True)
class Passage:
    state: State
    finding: Finding
    gap_m: float = math.nan
    """Where the road most likely lies."""
    gap_least_m: float = math.nan
    gap_most_m: float = math.nan
    """Over all the places where it may lie."""
    debris_m2: float = math.nan
    moved_m: float = 0.0
    """From the line to where the road was taken to lie, towards the last column."""
    row: int | None = None
    """Of the narrowest place, or else of the one that may be."""


def strip_columns(width_m: float) -> int:
    return 2 * (_half(width_m) + round((MISPLACED_METERS + BESIDE_METERS) / STEP))


def _half(width_m: float) -> int:
    return round(width_m / STEP / 2)


def judge(
    strip: Mask,
    own: slice,
    width_m: float,
    shown_at_m: float | None = None,
    misplaced_m: float = MISPLACED_METERS,
) -> Passage:
    """`own` are the stretch's rows. Those around them show a barrier that runs on into the next stretch.

    `shown_at_m` is the road's shift from its line, where the imagery shows it. That can be mistaken, so it
    decides the state and never the finding's doubt.
    """
    debris, unseen = _without_specks(is_debris(strip)), _without_specks(strip == NO_DATA)
    middle, half, play = strip.shape[1] // 2, _half(width_m), round(misplaced_m / STEP)
    full = _rounded(2 * half * STEP)

    def road(shift: int) -> slice:
        return slice(middle + shift - half, middle + shift + half)

    near = slice(max(own.start - play, 0), own.stop + play)  # A line may be misplaced lengthwise too.
    if not (debris[near].any() or unseen[own].any()):
        return Passage(State.NO_DEBRIS_SEEN, Finding.NO_DEBRIS_SEEN, full, full, full, 0.0)
    shift = _placed(debris[own], half, play) if shown_at_m is None else round(shown_at_m / STEP)
    shifts = sorted({shift, *range(-play, play + 1, round(PRECISION_METERS / STEP))})
    touched = [one for one in shifts if debris[near, road(one)].any()]
    gaps: dict[int, tuple[float, int | None]] = dict.fromkeys(shifts, (full, None))
    if touched:
        room = ndimage.distance_transform_edt(~debris)
        gaps |= {one: _widest_way(room[:, road(one)]) for one in touched}
    m2 = float(debris[own, road(shift)].sum()) * STEP**2
    likeliest = gaps[shift] if m2 else (full, None)
    ways = sorted([likeliest, *gaps.values()], key=lambda way: way[0])
    gap, least, most = likeliest[0], ways[0][0], ways[-1][0]
    state, worst, best = (_state(width, full) for width in (gap, least, most))
    if state is not State.BLOCKED and unseen[own, road(-play).start : road(play).stop].any():
        return Passage(State.UNSEEN, Finding.MAY_BE_BLOCKED if worst is State.BLOCKED else Finding.UNSEEN)
    _, row = likeliest if state is worst else ways[0]
    row = None if row is None or least == full else min(max(row, own.start), own.stop - 1)
    return Passage(state, _finding(state, worst, best), gap, least, most, m2, shift * STEP, row)


def _state(gap_m: float, full_m: float) -> State:
    if gap_m >= full_m - PRECISION_METERS:
        return State.NO_DEBRIS_SEEN
    return State.BLOCKED if gap_m < BLOCKED_UNDER_METERS else State.NARROWED


def _finding(likeliest: State, worst: State, best: State) -> Finding:
    if worst is best:
        return Finding(worst)
    if worst is State.NARROWED:
        return Finding.MAY_BE_NARROWED
    return Finding.BLOCKED_UNLESS_MISPLACED if likeliest is State.BLOCKED else Finding.MAY_BE_BLOCKED


def _without_specks(flags: Flags) -> Flags:
    if flags.all() or not flags.any():
        return flags
    patches, _ = ndimage.label(flags, _CORNERS_JOIN)
    kept: Flags = flags & (np.bincount(patches.ravel()) * STEP**2 >= SPECK_M2)[patches]
    return kept


def _placed(debris: Flags, half: int, play: int) -> int:
    """The likeliest shift of the road from its line, by the debris alone.

    A lane with debris along both its sides is the street itself. Open ground beside a single pile may as well
    be a lawn, so that is no reason to move the road off the pile.
    """
    cover, shifts = debris.mean(axis=0), np.arange(-play, play + 1)
    first = len(cover) // 2 + shifts - half
    before = np.r_[0, cover.cumsum()]
    on_road = (before[first + 2 * half] - before[first]) / (2 * half)
    left, right = np.maximum.accumulate(cover), np.maximum.accumulate(cover[::-1])[::-1]
    is_lane = np.minimum(left[first - 1], right[first + 2 * half]) - on_road >= LEAST_BANK
    costs = np.where(is_lane, on_road + COST_A_METER * STEP * abs(shifts), np.inf)
    return int(shifts[costs.argmin()]) if is_lane.any() else 0


def _widest_way(room: NDArray[np.float64]) -> tuple[float, int]:
    """The widest disc that gets from the first row to the last, and the row where a wider one sticks.

    `room` is each pixel's distance from debris. A disc finds a slanting barrier, and two piles that overlap
    along the road, though every single cross-section of those has a wide gap.
    """
    columns = np.arange(room.shape[1])
    to_edge = np.minimum(columns, columns[::-1]) + 1
    # A gap of 2n pixels, or one fewer, has a pixel that is n from both its sides.
    fits = 2 * np.minimum(room, to_edge) * STEP
    # No disc is wider than the narrowest cross-section, and most often one of that width gets through.
    widest = fits.max(axis=1)
    trial, stuck_at = int(widest.min() / PRECISION_METERS), int(widest.argmin())
    passes, sticks = 0, trial + 1
    while sticks - passes > 1:
        ways, count = ndimage.label(fits >= trial * PRECISION_METERS, _CORNERS_JOIN)
        entered = np.zeros(count + 1, bool)
        entered[ways[0]], entered[0] = True, False
        if entered[ways[-1]].any():
            passes = trial
        else:
            sticks, stuck_at = trial, int(entered[ways].any(axis=1).sum())
        trial = (passes + sticks) // 2
    return passes * PRECISION_METERS, stuck_at


def _rounded(meters: float) -> float:
    return math.floor(meters / PRECISION_METERS) * PRECISION_METERS
