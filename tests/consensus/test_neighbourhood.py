import numpy as np
import pytest

from consensus.neighbourhood import FOUND_WEIGHT, promise


@pytest.mark.parametrize("seed", range(5))
def test_only_the_eight_cells_around_on_the_same_grid_count(seed):
    rng = np.random.default_rng(seed)
    cells = rng.permutation(np.argwhere(rng.random((2, 4, 5)) < 0.7)) + np.array([1.0, -2, 66_000])
    cells[:3, 1:] = np.nan
    positive = rng.random(len(cells)) < 0.4
    apart = np.abs(cells[:, None] - cells)
    beside = (apart[..., 0] == 0) & (apart[..., 1:].max(axis=-1) == 1)
    promised = promise(np.full(len(cells), np.nan), cells, positive, ~positive)
    assert promised == pytest.approx(FOUND_WEIGHT * np.sqrt((beside & positive).sum(axis=1)))


def test_a_likely_neighbour_helps_until_it_proves_empty():
    cells, nobody = np.array([(0, column, 0) for column in (0, 1, 5, 9)], float), np.zeros(4, bool)
    resemblance = np.array([1.0, 0, 0, np.nan])
    promised = promise(resemblance, cells, nobody, nobody)
    assert promised[0] > promised[3] == 0 > promised[1] > promised[2]
    promised = promise(resemblance, cells, nobody, np.arange(4) == 0)
    assert promised[1] == promised[2]
