import numpy as np
import pytest
from shapely import affinity, box

from consensus.classes import NO_DATA
from debrislab.maps.change.comparing import changes
from debrislab.maps.change.matching import Change
from tests.debrislab.maps.drawing import disc, drawn

PIXEL = 0.4


def m2(folder, earlier, later, earlier_pixel=PIXEL):
    """Cleared, remaining, new, and the ground compared."""
    maps = drawn(folder / "1", pixel=earlier_pixel, **earlier), drawn(folder / "2", pixel=PIXEL, **later)
    values = np.array([change for _, change in changes(maps[0].blocks, maps[1].blocks, list(maps[1].blocks))])
    return [*((values == kind).sum() * PIXEL**2 for kind in Change), (values != NO_DATA).sum() * PIXEL**2]


def moved(shapes, by):
    return [affinity.translate(shape, *by) for shape in shapes]


@pytest.mark.parametrize(("by", "pixel"), [((0, 0), PIXEL), ((3, -4), PIXEL), ((-2.5, 1.3), 0.625)])
def test_cleared_remaining_and_new_are_those_drawn(tmp_path, by, pixel):
    stays = [disc(100, 100, 9), disc(30, 30, 1.5), box(20, 160, 80, 162)]
    gone, fresh = disc(160, 40, 6), disc(60, 70, 4)
    field, street = box(120, 130, 180, 180), box(120, 150, 180, 154)
    halved, half = box(20, 90, 40, 110), box(20, 90, 30, 110)
    earlier = {"piles": [*stays, gone, field, halved]}
    later = {"scattered": moved([*stays, fresh, field - street, half], by)}
    remaining = sum(shape.area for shape in (*stays, field - street, half))
    assert m2(tmp_path, earlier, later, pixel)[:3] == pytest.approx(
        [gone.area + street.area + half.area, remaining, fresh.area], rel=0.04
    )


def test_frames_that_are_off_in_different_ways_and_ragged_outlines_are_no_change(tmp_path):
    west, east = [disc(30, y, 2) for y in (30, 60, 99)], [box(70, 20, 90, 30), disc(75, 70, 8)]
    later = [*moved(west, (-4, 2)), *moved([east[0].buffer(0.4), east[1].buffer(-0.4)], (3, 3))]
    cleared, remaining, new, _ = m2(tmp_path, {"piles": west + east}, {"piles": later})
    assert (cleared, new) == (0, 0)
    assert remaining == pytest.approx(sum(shape.area for shape in later), rel=0.02)


def test_a_pile_further_off_is_another_pile(tmp_path):
    result = m2(tmp_path, {"piles": [box(40, 40, 44, 44)]}, {"piles": [box(52, 40, 56, 44)]})
    assert result[:3] == pytest.approx([16, 0, 16])


def test_only_ground_that_both_flights_show_is_compared(tmp_path):
    earlier = {"piles": [disc(170, 100, 8), box(96, 20, 106, 30)], "unseen": [box(0, 0, 60, 200)]}
    later = {"piles": [disc(30, 100, 8)], "unseen": [box(140, 0, 200, 200)]}
    assert m2(tmp_path, earlier, later) == pytest.approx([100, 0, 0, 80 * 200])
