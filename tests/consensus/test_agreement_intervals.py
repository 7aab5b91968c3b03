import numpy as np
import pytest

from consensus.agreement import mask_alpha, vote_alpha
from consensus.agreement_intervals import dice_agreement, mask_agreement, unanimous_shares, vote_agreement
from consensus.overlap import overlap_of


def test_alphas_are_those_that_the_team_page_shows():
    random = np.random.default_rng(0)
    stacks = [random.choice(np.uint8([0, 0, 1, 2, 255]), (people, 6, 6)) for people in (2, 3, 5, 3)]
    overlaps = [overlap_of(stack, tuple(range(len(stack)))) for stack in stacks]
    votes = [[True], [True, False], [False] * 3, [True] * 2]
    assert mask_agreement(overlaps, range(4)).value == pytest.approx(mask_alpha(overlaps))
    of_votes = vote_agreement(votes, range(4))
    assert (of_votes.value, of_votes.tiles) == (vote_alpha(votes), 3)


def test_the_interval_is_as_wide_as_other_samples_differ():
    random = np.random.default_rng(1)

    def votes():
        return ((random.random((200, 1)) < 0.4) ^ (random.random((200, 3)) < 0.1)).tolist()

    spread = np.percentile([vote_alpha(votes()) for _ in range(300)], [2.5, 97.5])
    once = votes()
    width = np.ptp(vote_agreement(once, range(200)).interval)
    assert width == pytest.approx(np.ptp(spread), rel=0.2)
    # Neighbours that say the same again add nothing.
    assert np.ptp(vote_agreement(once * 9, [*range(200)] * 9).interval) == pytest.approx(width, rel=0.02)


def test_too_little_gives_no_figure_or_no_interval():
    assert vote_agreement([[True]], [0]) is mask_agreement([], []) is dice_agreement([], []) is None
    assert vote_agreement([[False, False]] * 5, range(5)) is None and unanimous_shares([]) == (None, None)
    one = dice_agreement([overlap_of(np.uint8([[[1, 1]], [[1, 0]]]), (1, 2))] * 40, [0, 1, 2, 3] * 10)
    assert (one.value, one.interval) == (2 / 3, None)
