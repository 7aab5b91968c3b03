import itertools

import numpy as np

from consensus.overlap import overlap_of
from consensus.reliability import Reliability, learn_reliability
from consensus.rules.majority import lower_median
from consensus.rules.weighted import weighted

ALL_PATTERNS = np.uint8(list(itertools.product([0, 1, 2], repeat=3))).T[:, None, :]


def noisy_tiles(error_rates, tiles=40):
    """Truths, and masks in which each annotator answers at random on their share of the pixels."""
    rng = np.random.default_rng(0)
    truths = rng.choice(3, (tiles, 30, 30), p=[0.4, 0.3, 0.3]).astype(np.uint8)
    slips = rng.random((len(error_rates), *truths.shape)) < np.reshape(error_rates, (-1, 1, 1, 1))
    return truths, np.where(slips, rng.integers(0, 3, slips.shape), truths).astype(np.uint8).swapaxes(0, 1)


def test_unknown_people_get_their_majority():
    assert np.array_equal(weighted(ALL_PATTERNS, (1, 2, 3), Reliability()), lower_median(ALL_PATTERNS))


def test_someones_first_tile_does_not_make_them_overrule_two_others():
    lone = np.zeros((3, 20, 20), np.uint8)
    lone[0, :10] = 2
    assert not weighted(lone, (1, 2, 3), learn_reliability([overlap_of(lone, (1, 2, 3))])).any()


def test_it_finds_who_is_careless_and_then_beats_the_majority():
    truths, stacks = noisy_tiles([0.03, 0.03, 0.7, 0.7, 0.7])
    people = (10, 20, 30, 40, 50)
    reliability = learn_reliability([overlap_of(masks, people) for masks in stacks])
    right_on_high = [reliability.of(person)[2, 2] for person in people]
    assert min(right_on_high[:2]) > 0.9 and max(right_on_high[2:]) < 0.62
    errors = np.mean([weighted(masks, people, reliability) for masks in stacks] != truths)
    assert errors < np.mean([lower_median(masks) for masks in stacks] != truths) / 2
