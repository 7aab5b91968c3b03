import krippendorff
import numpy as np
import pytest
from scipy.spatial import distance

from consensus.agreement import mask_alpha, pairwise_agreement, vote_alpha
from consensus.overlap import overlap_of
from consensus.tendencies import Leaning, tendencies


def partial_team(seed):
    """Five people's answers, (people, tiles, pixels), with NaN where someone didn't do a tile."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, (12, 50), p=[0.7, 0.2, 0.1])
    answers = np.where(rng.random((5, 12, 50)) < 0.25, rng.integers(0, 3, (5, 12, 50)), truth).astype(float)
    answers[1:][rng.random((4, 12)) < 0.5] = np.nan
    return answers


def overlaps_of(answers):
    for tile in answers.swapaxes(0, 1):
        present = np.flatnonzero(~np.isnan(tile[:, 0]))
        yield overlap_of(tile[present].astype(np.uint8), tuple(present.tolist()))


@pytest.mark.parametrize("seed", range(5))
def test_alpha_equals_the_krippendorff_librarys(seed):
    answers = partial_team(seed)
    expected = krippendorff.alpha(answers.reshape(5, -1), level_of_measurement="ordinal")
    assert mask_alpha(list(overlaps_of(answers))) == pytest.approx(expected)

    votes = np.minimum(answers[:, :, :5], 1).reshape(5, -1)
    by_tile = [[bool(vote) for vote in tile if not np.isnan(vote)] for tile in votes.T]
    assert vote_alpha(by_tile) == pytest.approx(krippendorff.alpha(votes, level_of_measurement="nominal"))


@pytest.mark.parametrize("seed", range(3))
def test_pairwise_dice_equals_scipys(seed):
    answers = partial_team(seed)
    for (first, second), pair in pairwise_agreement(overlaps_of(answers)).items():
        both = ~np.isnan(answers[first] + answers[second])
        assert pair.tiles == both[:, 0].sum()
        assert pair.dice == pytest.approx(
            1 - distance.dice(answers[first][both] > 0, answers[second][both] > 0)
        )


def test_alpha_is_undefined_without_variation():
    assert vote_alpha([]) is vote_alpha([[False, False], [True]]) is mask_alpha([]) is None
    assert mask_alpha([overlap_of(np.zeros((3, 4, 4), np.uint8), (1, 2, 3))]) is None


def painted(*lengths):
    return overlap_of(np.uint8([np.arange(100) < length for length in lengths]), tuple(range(len(lengths))))


def test_a_tendency_is_measured_where_the_others_agree():
    masks = np.uint8([[1, 2, 1, 0, 1, 0], [1, 1, 0, 1, 1, 0], [1, 1, 0, 1, 0, 1]])
    first = tendencies([overlap_of(masks, (1, 2, 3))])[1]
    assert (first.shared, first.extra, first.missed) == (2, 1, 1)
    assert (first.low_as_high_share, first.high_as_low_share) == (0.5, None)


def test_one_over_labeler_does_not_make_their_peers_under_labelers():
    found = tendencies([painted(20, 21, 80)] * 10)
    assert [found[person].leaning for person in range(3)] == [None, None, Leaning.OVER]


def test_one_bad_tile_names_nobody():
    assert tendencies([painted(90, 90, 0), painted(5, 5, 5)])[2].leaning is None
    assert tendencies([painted(90, 90, 50)] * 7)[2].leaning is Leaning.UNDER
