import numpy as np

from consensus.disputes import Dispute, HoldSettings, disputed_pixels, measure_dispute


def square(value=1, start=20, stop=30):
    mask = np.zeros((100, 100), np.uint8)
    mask[start:stop, start:stop] = value
    return mask


def contested(*masks):
    return measure_dispute(np.stack(masks), 2).is_contested(HoldSettings())


def test_a_thicker_outline_is_not_disputed():
    assert not disputed_pixels(np.stack([square(), square(), square(1, 19, 31)]), 2).any()


def test_a_lone_fragment_is_disputed_however_small():
    lone = square()
    lone[70, 70] = 1
    assert np.argwhere(disputed_pixels(np.stack([square(), square(), lone]), 2)).tolist() == [[70, 70]]


def test_a_lone_high_holds_the_tile():
    assert contested(square(), square(), square(2))


def test_one_person_missing_what_two_saw_does_not():
    assert not contested(square(), square(), square(0))


def test_both_thresholds_must_be_exceeded():
    assert not contested(square(0), square(0), square(1, 20, 25))
    assert contested(square(0), square(0), square(1, 20, 26))
    large = square(1, 0, 50)
    assert not contested(large, large, large + square(1, 70, 90))


def test_no_data_neither_supports_nor_counts():
    masks = np.uint8([[[255, 0, 0]], [[255, 0, 0]], [[255, 1, 0]]])
    assert measure_dispute(masks, 2) == Dispute(share_of_debris=1.0, share_of_tile=0.5, lone_share=1.0)


def test_empty_masks_agree():
    assert not contested(square(0), square(0), square(0))
