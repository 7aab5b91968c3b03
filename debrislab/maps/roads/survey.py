"""Judging every stretch of the roads on a map."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from debrislab.maps.products.ground import Floats
from debrislab.maps.raster.blocks import FinishedBlocks
from debrislab.maps.raster.sampling import ClassReader
from debrislab.maps.roads.passage import Passage, State, judge
from debrislab.maps.roads.stretches import Stretch
from imagery.progress import Progress, silent

WORST_STRETCHES = 12
WORST_APART_METERS = 60
"""Or one barrier, which two stretches or two streets may share, would be listed twice."""
OBSTRUCTED = (State.BLOCKED, State.NARROWED)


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
    judged: dict[int, Judged] = {}
    for done, index in enumerate(np.lexsort((columns, -block_rows)).tolist()):
        progress("Measuring roads", done, len(stretches))
        stretch = stretches[index]
        rows, own = stretch.rows()
        passage = judge(reader.at(*stretch.ground(rows)), own, stretch.width_m)
        place = middles[index] if passage.row is None else stretch.place(rows[passage.row], passage.moved_m)
        judged[index] = Judged(stretch, passage, place)
    return [judged[index] for index in range(len(stretches))]


def worst_of(judged: Sequence[Judged]) -> list[int]:
    """The narrowest first. Of those equally narrow, the ones that are so wherever the road lies."""

    def badness(index: int) -> tuple[bool, float, float, float]:
        passage = judged[index].passage
        return passage.state is not State.BLOCKED, passage.gap_m, passage.gap_most_m, -passage.debris_m2

    chosen: list[int] = []
    for index in sorted(
        (at for at, one in enumerate(judged) if one.passage.state in OBSTRUCTED), key=badness
    ):
        if all(
            np.hypot(*judged[index].place - judged[other].place) >= WORST_APART_METERS for other in chosen
        ):
            chosen.append(index)
        if len(chosen) == WORST_STRETCHES:
            break
    return chosen
