import numpy as np
import pytest

from consensus import selection
from consensus.selection import appeal, rank_tiles, resemblance

LIKE_DEBRIS, LIKE_LAWN, LIKE_WATER = np.eye(3)[:, None].repeat(2, axis=1)
KNOWN = np.array([LIKE_DEBRIS, LIKE_LAWN, LIKE_WATER]), np.array([True, False, False])


def test_one_pile_makes_a_tile_likely_but_not_where_it_has_no_data():
    chances = np.zeros((3, 10, 10))
    chances[0] = 1
    chances[:, 0, :2] = [[0.2], [0.0], [0.8]]
    valid = np.ones((10, 10), bool)
    assert appeal(chances, valid) == pytest.approx((0.8, 0.004))
    valid[0] = False
    assert appeal(chances, valid) == (0, 0)


def test_tiles_like_the_labelled_positives_come_first_when_the_decoder_cannot_tell():
    looks = np.array([LIKE_LAWN, LIKE_WATER, LIKE_DEBRIS, LIKE_LAWN])
    assert rank_tiles(np.zeros(4), np.full((4, 2), 0.5), looks, *KNOWN)[0] == 2


@pytest.mark.parametrize("signal", range(3), ids=["promising", "likely debris", "uncertain"])
def test_the_other_signals_decide_between_tiles_that_look_alike(signal):
    signals = np.full((3, 3), 0.1)
    signals[1, signal] = 0.9
    assert rank_tiles(signals[:, 0], signals[:, 1:], np.array([LIKE_LAWN] * 3), *KNOWN)[0] == 1


@pytest.mark.parametrize(("most", "order"), [(4, [0, 2, 1, 3]), (2, [0, 1, 2, 3])])
def test_a_twin_of_a_chosen_tile_waits_near_the_top(monkeypatch, most, order):
    monkeypatch.setattr(selection, "MOST_VARIED", most)
    looks = np.array([LIKE_LAWN, LIKE_LAWN, LIKE_WATER, LIKE_WATER])
    nothing_known = np.array([LIKE_DEBRIS]), np.array([False])
    assert rank_tiles(np.zeros(4), np.full((4, 2), 0.5), looks, *nothing_known) == order


def test_texture_counts_whatever_the_scale_of_the_rest():
    looks = np.array([LIKE_LAWN, LIKE_WATER, LIKE_DEBRIS, LIKE_LAWN])
    looks[:, 1] = 1e6 * np.array([[1, 0, 0], [-1, 0, 0]] * 2)
    known = KNOWN[0] * [[1], [0]]
    assert resemblance([looks], looks.mean(axis=0), known, KNOWN[1]).argmax() == 2


def test_positives_alone_find_their_like_however_the_tiles_are_batched():
    looks = np.array([LIKE_LAWN, LIKE_WATER, LIKE_DEBRIS])
    examples = looks.mean(axis=0), looks[2:], np.array([True])
    scores = resemblance([looks], *examples)
    assert scores[2] > 0 > scores[:2].max()
    assert resemblance([looks[:1], looks[1:]], *examples) == pytest.approx(scores)
