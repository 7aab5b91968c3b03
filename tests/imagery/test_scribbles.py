import numpy as np
import pytest

from consensus.errors import DebrislabError
from imagery.scribbles import UNMARKED, complete_scribbles, describe


def yard(zoom):
    """Two white sheets and two speckled piles on a lawn, and strokes on the lawn and one of each."""
    truth = np.zeros((90, 130), np.uint8)
    truth[10:25, 10:40] = truth[60:75, 90:120] = 1
    truth[50:80, 10:40] = truth[8:38, 85:115] = 2
    marks = np.full_like(truth, UNMARKED)
    marks[[11, 17, 23], 11:39] = 1
    marks[[52, 65, 78], 11:39] = 2
    marks[[7, 27, 44, 47, 83], 2:75] = marks[2:88, [7, 43]] = 0
    truth, marks = (np.kron(layer, np.ones((zoom, zoom), np.uint8)) for layer in (truth, marks))
    rng = np.random.default_rng(0)
    pixels = rng.normal((70, 110, 50), 3, (*truth.shape, 3))
    pixels[truth == 1] = 225
    pixels[truth == 2] = rng.uniform(0.3, 1.2, ((truth == 2).sum(), 1)) * (200, 150, 110)
    return pixels.astype(np.uint8), marks, truth


@pytest.mark.parametrize("zoom", [1, 5])
def test_strokes_are_carried_to_pieces_that_none_touched(zoom):
    pixels, marks, truth = yard(zoom)
    completed = complete_scribbles(describe(pixels, np.ones(truth.shape, bool)), marks)
    for value in (1, 2):
        found, wanted = completed == value, truth == value
        assert 2 * (found & wanted).sum() / (found.sum() + wanted.sum()) > 0.85


def test_marks_and_no_data_stay_and_the_result_repeats():
    pixels, marks, truth = yard(1)
    valid = np.ones(truth.shape, bool)
    valid[40:, 60:70] = False
    marks[86, 100] = 2  # On the lawn.
    texture = describe(pixels, valid)
    completed = complete_scribbles(texture, marks)
    marked = valid & (marks != UNMARKED)
    assert np.array_equal(completed[marked], marks[marked])
    assert np.array_equal(completed == 255, ~valid)
    assert np.array_equal(completed, complete_scribbles(texture, marks))


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (3, 2), (16, 16)])
def test_a_tiny_flat_tile_is_no_trouble(shape):
    texture = describe(np.full((*shape, 3), 90, np.uint8), np.ones(shape, bool))
    assert np.isfinite(texture.features).all()


@pytest.mark.parametrize("kept", [(), (0,), (1, 2)])
def test_debris_and_background_are_both_needed(kept):
    pixels, marks, truth = yard(1)
    marks[~np.isin(marks, kept)] = UNMARKED
    with pytest.raises(DebrislabError, match="both on debris and"):
        complete_scribbles(describe(pixels, np.ones(truth.shape, bool)), marks)
