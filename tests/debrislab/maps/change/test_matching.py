import numpy as np
import pytest
from shapely import affinity, box

from debrislab.maps.change.comparing import Comparison
from debrislab.maps.change.matching import Change
from debrislab.maps.products.facts import Ground
from tests.debrislab.maps.drawing import disc, drawn

PIXEL = 0.4
LAND = np.random.default_rng(0).integers(40, 220, (200, 200))


def land(by=(0, 0)):
    """Squares of 2 m."""
    return lambda east, north: LAND[
        ((north - by[1]) // 2).astype(int) % 200, ((east - by[0]) // 2).astype(int) % 200
    ]


def areas(comparison):
    """Cleared, remaining, new, not lined up, corrected once, and the ground compared."""
    values = np.array(list(map(comparison.of, comparison.blocks)))
    return [*((values == kind).sum() * PIXEL**2 for kind in Change), (values <= Change.NEW).sum() * PIXEL**2]


def maps(folder, *flights):
    usual = {"pixel": PIXEL, "ground": land()}
    return [drawn(folder / str(number), **usual | flight).blocks for number, flight in enumerate(flights)]


def m2(folder, earlier, later):
    return areas(Comparison(*maps(folder, earlier, later)))


def moved(shapes, by):
    return [affinity.translate(shape, *by) for shape in shapes]


@pytest.mark.parametrize(("by", "pixel"), [((0, 0), PIXEL), ((15, -20), PIXEL), ((-8.5, 1.3), 0.625)])
def test_cleared_remaining_and_new_are_those_drawn(tmp_path, by, pixel):
    stays = [disc(100, 100, 9), disc(30, 40, 1.5), box(20, 160, 80, 162)]
    gone, fresh = disc(160, 40, 6), disc(60, 70, 4)
    field, street = box(120, 130, 180, 180), box(120, 150, 180, 154)
    halved, half = box(20, 90, 40, 110), box(20, 90, 30, 110)
    earlier = {"piles": [*stays, gone, field, halved], "pixel": pixel}
    later = {"scattered": moved([*stays, fresh, field - street, half], by), "ground": land(by)}
    remaining = sum(shape.area for shape in (*stays, field - street, half))
    assert m2(tmp_path, earlier, later)[:3] == pytest.approx(
        [gone.area + street.area + half.area, remaining, fresh.area], rel=0.04
    )


def test_piles_that_are_off_in_different_ways_and_ragged_outlines_are_no_change(tmp_path):
    west, east = [disc(30, y, 2) for y in (30, 60, 99)], [box(70, 20, 90, 30), disc(75, 70, 8)]
    later = [*moved(west, (-4, 2)), *moved([east[0].buffer(0.4), east[1].buffer(-0.4)], (3, 3))]
    cleared, remaining, new, *_ = m2(tmp_path, {"piles": west + east}, {"piles": later})
    assert (cleared, new) == (0, 0)
    assert remaining == pytest.approx(sum(shape.area for shape in later), rel=0.02)


def test_a_pile_further_off_is_another_pile(tmp_path):
    result = m2(tmp_path, {"piles": [box(40, 40, 44, 44)]}, {"piles": [box(52, 40, 56, 44)]})
    assert result[:3] == pytest.approx([16, 0, 16])


def test_only_ground_that_both_flights_show_is_compared(tmp_path):
    earlier = {"piles": [disc(170, 100, 8), box(96, 20, 106, 30)], "unseen": [box(0, 0, 60, 200)]}
    later = {"piles": [disc(30, 100, 8)], "unseen": [box(140, 0, 200, 200)]}
    assert m2(tmp_path, earlier, later) == pytest.approx([100, 0, 0, 0, 0, 80 * 200])


def waves(seed):
    return lambda east, north: np.random.default_rng(seed).normal(70, 4, east.shape)


def lone_road(east, north):
    return np.where(abs(north % 100 - 50) < 4, 200, 80)


UNMATCHED = {
    "water": (waves(1), waves(2)),
    "blank": (None, None),
    "too far apart": (land(), land((0, 60))),
    "a road that matches anywhere along it": (lone_road, lone_road),
    "a seam between frames": (land(), lambda east, north: land((12 * (east > 130), 0))(east, north)),
}


@pytest.mark.parametrize(("earlier", "later"), UNMATCHED.values(), ids=UNMATCHED)
def test_ground_that_cannot_be_lined_up_shows_no_change(tmp_path, earlier, later):
    flights = (
        {"piles": [disc(120, 50, 5)], "ground": earlier},
        {"piles": [disc(120, 110, 5)], "ground": later},
    )
    assert m2(tmp_path, *flights) == pytest.approx([0, 0, 0, 200 * 200, 0, 0])


def test_each_area_has_its_own_offset_and_water_beside_land_has_none(tmp_path):
    def coast(seed, drift):
        def ground(east, north):
            return np.where(
                north < 120, waves(seed)(east, north), land((drift * (3 + (east > 100)), 0))(east, north)
            )

        return {"ground": ground}

    comparison = Comparison(*maps(tmp_path, coast(1, 3), coast(2, 0)))
    assert areas(comparison)[3] == pytest.approx(200 * 100, rel=0.02)
    offsets = [offset for _, offset in sorted(comparison.offsets.items()) if offset]
    assert np.allclose(offsets, [(9, 0), (12, 0)], atol=0.5)


@pytest.mark.parametrize("labelled", [0, 1])
def test_a_mistake_that_people_mended_on_one_flight_is_no_change(tmp_path, labelled):
    pile, false_alarm, missed = box(20, 20, 30, 30), box(60, 20, 80, 30), box(20, 60, 24, 70)
    *flights, people = maps(tmp_path, *[{"piles": [pile, false_alarm]}] * 2, {"piles": [pile, missed]})
    mended = [flight.amended(lambda block, classes: people.classes(block)) for flight in flights]

    def everywhere(block):
        return np.full_like(people.classes(block), Ground.LABELLED)

    flights[labelled] = mended[labelled]
    once = Comparison(*flights, *(everywhere if one == labelled else None for one in (0, 1)))
    assert areas(once)[:5] == pytest.approx([0, pile.area, 0, 0, false_alarm.area + missed.area])
    twice = Comparison(*mended, everywhere, everywhere)
    assert areas(twice)[:5] == pytest.approx([0, pile.area + missed.area, 0, 0, 0])
