"""A street 7 m wide runs east along y = 100, on the edge between two blocks, unless it is turned."""

import numpy as np
import pytest
import shapely
from shapely import LineString, affinity, box

from debrislab.maps.roads.stretches import cut
from debrislab.maps.roads.survey import judge_all, worst_of
from tests.debrislab.maps.drawing import SOUTH, WEST, disc, drawn, on_ground

SEEN, NARROWED, BLOCKED, UNSEEN = "no debris seen", "narrowed", "blocked", "unseen"


def judged(folder, *, off=0.0, turn=0, line=None, width=7, ground=None, **shapes):
    """Three stretches: from x = 25, 75 and 125."""

    def turned(shape):
        return affinity.rotate(shape, turn, (100, 100))

    made = drawn(folder, ground=ground, **{kind: list(map(turned, own)) for kind, own in shapes.items()})
    line = line or LineString([(25.01, 100 + off), (174.99, 100 + off)])
    return judge_all(list(cut(0, on_ground(turned(line)), width)), made.blocks)


def states(stretches):
    return [one.passage.state for one in stretches]


def findings(stretches):
    return [one.passage.finding for one in stretches]


def banks(lane):
    return [box(10, 70, 190, 100 - lane / 2), box(10, 100 + lane / 2, 190, 130)]


CASES = {
    "nothing": ([], SEEN, 7),
    "a speck": ([box(100, 100, 100.6, 100.6)], SEEN, 7),
    "a pile on the lawn": ([box(90, 104, 110, 115)], SEEN, 7),
    "a pile at the kerb": ([box(90, 101.5, 110, 110)], NARROWED, 5),
    "a pile on each side": ([box(95, 102, 99, 110), box(95, 90, 99, 98)], NARROWED, 4),
    "piles on alternate sides, far apart": ([box(80, 100, 85, 110), box(105, 90, 110, 100)], NARROWED, 3.5),
    "piles on alternate sides, close": ([box(95, 99.8, 99, 110), box(100.5, 90, 104, 100.2)], BLOCKED, 1.5),
    "an island": ([disc(100, 100, 1.5)], BLOCKED, 2),
    "6% of the stretch, from kerb to kerb": ([box(98, 96.5, 101, 103.5)], BLOCKED, 0),
    "the same between two wrecked lots": ([box(98, 96.5, 101, 103.5), *banks(20)], BLOCKED, 0),
    "all the stretch, from kerb to kerb": ([box(76, 96.5, 124, 103.5)], BLOCKED, 0),
    "a thin slanting barrier": ([LineString([(85, 94), (115, 106)]).buffer(0.3)], BLOCKED, 0),
}


@pytest.mark.parametrize("turn", [0, 37])
@pytest.mark.parametrize(("piles", "state", "gap"), CASES.values(), ids=CASES)
def test_the_gap_is_the_one_drawn(tmp_path, piles, state, gap, turn):
    stretches = judged(tmp_path, piles=piles, turn=turn)
    assert states(stretches) == [SEEN, state, SEEN]
    assert stretches[1].passage.gap_m == pytest.approx(gap, abs=0.5)


@pytest.mark.parametrize("off", [-5, -3, 4])
def test_a_misplaced_line(tmp_path, off):
    for lane, state in [(7.5, SEEN), (12, SEEN), (4, NARROWED), (2, BLOCKED)]:
        opened = judged(tmp_path / f"lane {lane}", piles=banks(lane), off=off, turn=20)
        assert states(opened) == [state] * 3
        assert [one.passage.gap_m for one in opened] == pytest.approx([min(lane, 7)] * 3, abs=0.5)

    shut = judged(tmp_path / "shut", piles=banks(7.5), scattered=[box(98, 95, 101, 105)], off=off)
    assert states(shut) == [SEEN, BLOCKED, SEEN]
    assert states(judged(tmp_path / "wide", piles=[box(98, 93, 101, 107)], off=off))[1] == BLOCKED

    # Nothing tells this from a pile that lies half on the lawn, so the range must hold both.
    passage = judged(tmp_path / "narrow", piles=[box(98, 96.5, 101, 103.5)], off=off)[1].passage
    assert (passage.state != SEEN, passage.gap_least_m, passage.gap_most_m) == (True, 0, 7)


FINDINGS = {
    "a wide barrier": (box(98, 80, 101, 120), BLOCKED, BLOCKED),
    "a barrier from kerb to kerb": (box(98, 96.5, 101, 103.5), BLOCKED, "blocked, unless misplaced"),
    "a pile at the kerb": (box(90, 101.5, 110, 110), NARROWED, "may be blocked"),
    "a pile on the verge": (box(90, 104, 110, 110), SEEN, "may be blocked"),
    "a barrier just past its end": (box(128, 80, 131, 120), SEEN, "may be blocked"),
    "a pile on the lawn": (box(90, 106, 110, 115), SEEN, "may be narrowed"),
    "a pile out of reach": (box(90, 109, 110, 115), SEEN, SEEN),
}


@pytest.mark.parametrize(("pile", "state", "finding"), FINDINGS.values(), ids=FINDINGS)
def test_the_finding_holds_wherever_the_road_lies(tmp_path, pile, state, finding):
    stretch = judged(tmp_path, piles=[pile], line=LineString([(75.01, 100), (124.99, 100)]))
    assert (states(stretch), findings(stretch)) == ([state], [finding])
    assert worst_of(stretch, ["Oak"]) == ([0] if BLOCKED in finding else [])


@pytest.mark.parametrize(("off", "paving"), [(-5, 150), (4, 50)])
def test_the_imagery_tells_a_pile_on_the_road_from_one_on_the_verge(tmp_path, off, paving):
    def ground(east, north):
        """The middle stretch is under trees, so its neighbours must place it."""
        return np.where((abs(north - 100) < 3.5) & (abs(east - 100) > 25), paving, 100)

    verge = affinity.translate(box(148, 96.5, 151, 103.5), 0, 7.5 * np.sign(off))
    stretches = judged(tmp_path, piles=[box(98, 96.5, 101, 103.5), verge], off=off, ground=ground)
    assert states(stretches) == [SEEN, BLOCKED, SEEN]
    assert findings(stretches) == [SEEN, "blocked, unless misplaced", "may be blocked"]


def test_a_barrier_over_the_end_of_a_stretch_is_found_and_listed_once(tmp_path):
    stretches = judged(
        tmp_path, piles=[LineString([(69, 94), (81, 106)]).buffer(0.4), box(150, 102, 155, 110)]
    )
    assert states(stretches) == [BLOCKED, BLOCKED, NARROWED]
    assert worst_of(stretches, ["Oak"]) in ([0, 2], [1, 2])
    assert np.allclose(stretches[2].place - (WEST, SOUTH), (150, 100), atol=3)


def test_each_street_that_one_pile_blocks_is_listed(tmp_path):
    lines = [LineString([(80, north), (120, north)]) for north in (90, 110)]
    stretches = [one for road, line in enumerate(lines) for one in cut(road, on_ground(line), 7)]
    blocked = judge_all(stretches, drawn(tmp_path, piles=[box(95, 70, 105, 130)]).blocks)
    assert (worst_of(blocked, ["Oak", "Elm"]), worst_of(blocked, ["Oak", "Oak"])) == ([0, 1], [0])


def test_unseen_ground_hides_all_but_a_barrier_that_is_seen(tmp_path):
    clouds = [disc(50, 100, 2), disc(90, 100, 8), disc(150, 100, 8)]
    stretches = judged(tmp_path, unseen=clouds, piles=[box(110, 90, 113, 110), box(165, 101, 170, 110)])
    assert states(stretches) == [UNSEEN, BLOCKED, UNSEEN]
    assert findings(stretches) == [UNSEEN, BLOCKED, "may be blocked"]
    assert np.isnan(stretches[2].passage.gap_m)
    leaving = LineString([(130, 100), (280, 100)])
    assert states(judged(tmp_path / "edge", line=leaving)) == [SEEN, UNSEEN, UNSEEN]


def test_a_corner_is_followed(tmp_path):
    line = LineString([(80, 100), (100, 100), (100, 100), (100, 120)])
    lots = box(60, 60, 140, 140) - line.buffer(4, cap_style="square")
    assert states(judged(tmp_path / "open", piles=[lots], line=line)) == [SEEN]
    assert states(judged(tmp_path / "shut", piles=[disc(100, 100, 6)], line=line)) == [BLOCKED]


def test_a_wide_road_keeps_a_lane_and_a_path_is_not_blocked_by_its_own_width(tmp_path):
    passage = judged(tmp_path / "wide", piles=[box(98, 96, 101, 104)], width=20)[1].passage
    assert (passage.state, passage.gap_m) == (NARROWED, 6)
    assert states(judged(tmp_path / "path", width=2)) == [SEEN] * 3


def test_stretches_are_equal_and_make_up_their_road():
    road = shapely.MultiLineString(
        [[(0, 0), (30, 40)], [(30, 40), (30, 110)], [(0, 9), (0, 9.1)], [(5, 5)] * 2]
    )
    lines = [stretch.line for stretch in cut(0, road, 7)]
    assert sorted(shapely.length(lines)) == pytest.approx([0.1, 40, 40, 40])
    assert road.buffer(1e-6).covers(shapely.union_all(lines))
