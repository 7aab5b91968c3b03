import numpy as np
import pytest
from skimage.measure import label

from imagery.superpixels import COARSENESS, superpixels


def lawn_with_plank(height, width):
    pixels = np.random.default_rng(0).normal((70, 110, 50), 3, (height, width, 3)).astype(np.uint8)
    plank = np.zeros((height, width), bool)
    plank[height // 4 : height // 4 + height // 10, width // 8 : width // 2] = True
    pixels[plank] = 230
    return pixels, plank


@pytest.mark.parametrize("shape", [(80, 96), (200, 640)])
@pytest.mark.parametrize("coarseness", COARSENESS)
def test_patches_keep_to_a_plank_and_each_hangs_together(shape, coarseness):
    pixels, plank = lawn_with_plank(*shape)
    labels = superpixels(pixels, np.ones(shape, bool), coarseness)
    mostly_plank = (np.bincount(labels.ravel(), plank.ravel()) > np.bincount(labels.ravel()) / 2)[labels]
    assert (mostly_plank & plank).sum() / (mostly_plank | plank).sum() > 0.85
    assert labels.min() == 1 and label(labels, connectivity=2).max() == labels.max()


def test_coarser_means_fewer():
    pixels = np.random.default_rng(0).integers(90, 130, (128, 128, 3), dtype=np.uint8)
    fine, medium, coarse = (
        superpixels(pixels, np.ones((128, 128), bool), level).max() for level in COARSENESS
    )
    assert fine > medium > coarse


def test_no_data_is_in_no_patch():
    pixels, _ = lawn_with_plank(40, 40)
    valid = np.ones((40, 40), bool)
    valid[:, 18:22] = False
    labels = superpixels(pixels, valid, 3)
    assert np.array_equal(labels == 0, ~valid)
    assert not set(labels[:, :18].ravel()) & set(labels[:, 22:].ravel())
