import numpy as np
import pytest

from consensus.intervals import interval
from consensus.scores import confidence_in_higher_dice, dice, dice_terms, ratio
from tests.consensus.clustered import clustered_tiles


@pytest.mark.parametrize("places", [8, 24])
def test_intervals_hold_the_true_dice_of_clustered_tiles_as_often_as_they_say(places):
    random = np.random.default_rng(0)
    true_dice, over_places, over_tiles = dice(clustered_tiles(random, 20_000)[0][0].sum(0)), [], []
    for _ in range(300):
        (counts,), place = clustered_tiles(random, places)
        if spread := interval(dice_terms(counts), place, ratio):
            over_places.append(spread)
            over_tiles.append(interval(dice_terms(counts), range(len(place)), ratio))

    def coverage(intervals):
        return np.mean([lower <= true_dice <= upper for lower, upper in intervals])

    assert len(over_places) > 250
    assert coverage(over_tiles) < 0.88 and 0.93 <= coverage(over_places) < 0.995


def test_only_places_with_debris_count_towards_an_interval():
    found, false_alarm = np.diag([9, 1, 0]), np.outer([1, 0, 0], [9, 1, 0])
    terms = dice_terms(np.array([found] * 5 + [false_alarm] * 20))
    assert interval(terms, range(25), ratio) and not interval(terms, [1, *range(1, 25)], ratio)


def test_no_miss_in_a_few_places_is_no_certainty():
    terms = dice_terms(np.array([np.diag([9, 1, 0])] * 60))
    assert interval(terms, [*range(6)] * 10, ratio) == pytest.approx((0.025 ** (1 / 6), 1))


def test_equal_models_seldom_seem_to_differ_and_one_place_cannot_tell():
    random = np.random.default_rng(0)
    draws = [clustered_tiles(random, 6, skills=(0, 0)) for _ in range(300)]
    confidences = np.array([confidence_in_higher_dice(*counts, place) for counts, place in draws])
    assert 0.03 < np.mean(confidences > 0.9) < 0.12
    counts, place = clustered_tiles(random, 12, skills=(2, -2))
    assert confidence_in_higher_dice(*counts, place) > 0.99
    assert confidence_in_higher_dice(*counts, 0 * place) == 0.5


def test_one_large_place_does_not_make_the_interval_say_nothing():
    terms = np.array([(83, 84), (30, 37), (26, 30), (14, 20), (11, 17), (6, 7), (2, 5), (1, 2)])
    assert interval(terms, range(8), ratio)[0] > 0.3
