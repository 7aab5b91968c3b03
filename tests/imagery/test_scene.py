import numpy as np
import pytest
from PIL import Image

from consensus.classes import HIGH, NO_DATA, NO_DEBRIS, is_debris
from consensus.errors import DebrislabError
from imagery.scene import generate_scene
from tests.imagery.rasters import ingest


def test_each_cell_is_one_tile_whose_truth_fits_its_picture(tmp_path):
    scene = generate_scene(tmp_path / "scene.tif", columns=5, rows=4, meters_per_pixel=0.3)
    tiles = ingest(scene.path)
    assert set(tiles) == {(column, row) for column in scene.columns for row in scene.rows}
    truth = np.array([scene.truth(*cell, 167) for cell in tiles])
    assert np.unique(truth).tolist() == [0, 1, 2, 255]
    assert np.array_equal(truth != NO_DATA, [tile.picture.valid for tile in tiles.values()])
    assert 0.35 <= is_debris(truth).any(axis=(1, 2)).mean() <= 0.45
    grey = np.array([tile.picture.pixels.mean(axis=2) for tile in tiles.values()])
    roughness = np.abs(np.gradient(grey, axis=2))
    assert roughness[truth == HIGH].mean() > 3 * roughness[truth == NO_DEBRIS].mean()
    assert (scene.truth(0, 0, 8) == NO_DATA).all()


def test_the_seed_decides_the_scene(tmp_path):
    def content(seed):
        return generate_scene(
            tmp_path / "a.tif", seed=seed, columns=2, rows=2, meters_per_pixel=1
        ).path.read_bytes()

    assert content(1) == content(1) != content(2)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("columns", "rows"), [(1, 1), (2, 2), (6, 1)])
def test_even_tiny_scenes_hold_debris(tmp_path, columns, rows, seed):
    scene = generate_scene(tmp_path / "a.tif", seed=seed, columns=columns, rows=rows, meters_per_pixel=1)
    assert is_debris(scene.classes).any()


@pytest.mark.parametrize("options", [{"columns": 0}, {"meters_per_pixel": 0}, {"columns": 400}])
def test_impossible_scenes(tmp_path, options):
    with pytest.raises(DebrislabError, match="cannot be generated"):
        generate_scene(tmp_path / "a.tif", **options)


def test_before_the_storm_the_same_houses_stand_and_no_debris_lies(tmp_path):
    after, before = (
        generate_scene(tmp_path / f"{when}.tif", columns=5, rows=4, meters_per_pixel=1, before=when)
        for when in (False, True)
    )
    other = generate_scene(tmp_path / "other.tif", columns=5, rows=4, meters_per_pixel=1, seed=1)
    assert not is_debris(before.classes).any() and before.streets == after.streets
    inland = [
        np.asarray(Image.open(one.path).convert("L"))[:60, 50:].ravel() for one in (after, before, other)
    ]
    likeness = np.corrcoef(inland)[0]
    assert likeness[1] > 0.7 > 0.3 > likeness[2]
