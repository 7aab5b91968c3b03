"""Judging every stretch of the roads on a map."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from consensus.classes import is_debris
from debrislab.maps.products.ground import Floats
from debrislab.maps.raster.blocks import FinishedBlocks
from debrislab.maps.raster.sampling import ClassReader
from debrislab.maps.roads.kerbs import Kerbs
from debrislab.maps.roads.passage import Finding, Passage, State, judge
from debrislab.maps.roads.stretches import Stretch
from imagery.progress import Progress, silent

WORST_STRETCHES = 12
WORST_APART_METERS = 60
"""On one street, or a barrier that two stretches share would be listed twice."""
RANKS = {finding: rank for rank, finding in enumerate(Finding)}


@dataclass(frozen=True, slots=True)
class Judged:
    stretch: Stretch
    passage: Passage
    place: Floats
    """Of the narrowest gap, or else the stretch's middle."""


def judge_all(
    stretches: Sequence[Stretch], blocks: FinishedBlocks, progress: Progress = silent
) -> list[Judged]:
    """In the order given."""
    reader, middles = ClassReader(blocks), np.reshape([stretch.middle for stretch in stretches], (-1, 2))
    columns, block_rows = (middles // blocks.grid.block_meters).T
    kerbs, judged = Kerbs(stretches, blocks), dict[int, Judged]()
    for done, index in enumerate(np.lexsort((columns, -block_rows)).tolist()):
        progress("Measuring roads", done, len(stretches))
        stretch = stretches[index]
        rows, own = stretch.rows()
        strip = reader.at(*stretch.ground(rows))
        passage = judge(strip, own, stretch.width_m, kerbs.shift_m(index) if is_debris(strip).any() else None)
        place = middles[index] if passage.row is None else stretch.place(rows[passage.row], passage.moved_m)
        judged[index] = Judged(stretch, passage, place)
    return [judged[index] for index in range(len(stretches))]


def worst_of(judged: Sequence[Judged], names: Sequence[str]) -> list[int]:
    """By their finding, and then the narrowest first. `names` are the roads'."""

    def badness(index: int) -> tuple[int, float, float, float]:
        passage = judged[index].passage
        return RANKS[passage.finding], passage.gap_m, passage.gap_most_m, -passage.debris_m2

    def is_listed(index: int) -> bool:
        passage = judged[index].passage
        if passage.state is State.NO_DEBRIS_SEEN:
            return passage.finding is Finding.MAY_BE_BLOCKED
        return passage.state is not State.UNSEEN

    def repeats(one: Judged, other: Judged) -> bool:
        is_one_street = names[one.stretch.road] == names[other.stretch.road]
        return is_one_street and np.hypot(*one.place - other.place) < WORST_APART_METERS

    chosen: list[int] = []
    for index in sorted(filter(is_listed, range(len(judged))), key=badness):
        if not any(repeats(judged[index], judged[other]) for other in chosen):
            chosen.append(index)
        if len(chosen) == WORST_STRETCHES:
            break
    return chosen
