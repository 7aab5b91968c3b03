import subprocess
from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio.windows import from_bounds

from consensus.classes import DEBRIS_CLASSES, NO_DATA
from debrislab.maps.raster.blocks import BlockGrid, FinishedBlocks, preview_of
from debrislab.maps.raster.debris_raster import halved, write_debris_raster
from imagery.images import Picture
from tests.programs import lacking

GRID = BlockGrid(32616, 0.25, 700)
VALIDATOR = Path("/usr/lib/python3/dist-packages/osgeo_utils/samples/validate_cloud_optimized_geotiff.py")
NEAR = [(3700, 19000), (3701, 19000), (3701, 18999), (3704, 18997)]
DISTANT = [(3700, 19000), (4271, 18429)]


def classes_of(block):
    patches = np.random.default_rng(block).choice(np.uint8([0, 0, 1, 2, NO_DATA]), (100, 100))
    return patches.repeat(7, 0).repeat(7, 1)


def stored(folder, places):
    blocks = FinishedBlocks(folder, GRID)
    for block in places:
        blocks.put(block, classes_of(block), b"")
    return blocks


@pytest.fixture(scope="module", params=[NEAR, DISTANT], ids=["near", "100 km apart"])
def written(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("raster")
    write_debris_raster(stored(folder, request.param), folder / "debris.tif")
    return folder / "debris.tif", request.param


def test_each_block_lies_where_it_belongs_in_a_small_file(written):
    path, places = written
    with rasterio.open(path) as raster:
        assert (raster.crs.to_epsg(), raster.nodata, raster.res) == (32616, NO_DATA, (0.25, 0.25))
        assert raster.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert all(raster.colormap(1)[one.value] == (*one.colour, 255) for one in DEBRIS_CLASSES)
        for block in [*places, (3703, 18998)]:
            read = raster.read(1, window=from_bounds(*GRID.bounds(block), raster.transform))
            assert (read == (classes_of(block) if block in places else NO_DATA)).all()
    assert path.stat().st_size < 1_500_000


def test_gdals_validator_accepts_it(written):
    if not VALIDATOR.exists():
        lacking("Debian's python3-gdal")
    words = ["/usr/bin/python3", VALIDATOR, "--full-check=yes", written[0]]
    said = subprocess.run(words, capture_output=True, text=True, check=False)
    assert "is a valid cloud optimized GeoTIFF" in said.stdout, said
    assert "warning" not in (said.stdout + said.stderr).lower()


def test_each_overview_is_the_last_one_halved_on_the_same_ground(tmp_path):
    write_debris_raster(stored(tmp_path, NEAR), tmp_path / "debris.tif")
    with rasterio.open(tmp_path / "debris.tif") as raster:
        classes, factors, bounds = raster.read(1), raster.overviews(1), raster.bounds
    assert factors == [2, 4, 8]
    for level in range(3):
        classes = halved(classes)
        with rasterio.open(tmp_path / "debris.tif", overview_level=level) as overview:
            assert np.array_equal(overview.read(1), classes)
            assert overview.bounds == bounds


@pytest.mark.parametrize(
    ("four", "one"),
    [([0, 0, 0, 2], 0), ([0, 0, 2, 2], 2), ([1, 1, 2, 0], 1), ([255, 255, 255, 0], 0), ([255] * 4, 255)],
)
def test_an_overview_pixel_is_the_commonest_class(four, one):
    assert halved(np.uint8(four).reshape(2, 2)).tolist() == [[one]]


def test_an_amended_view_changes_the_raster_and_not_the_blocks(tmp_path):
    blocks = stored(tmp_path, NEAR[:1])

    def only_one_pile(block, classes):
        classes[:] = NO_DATA
        classes[10:13, 20:24] = 2
        return classes

    write_debris_raster(blocks.amended(only_one_pile), tmp_path / "debris.tif")
    with rasterio.open(tmp_path / "debris.tif") as raster:
        assert raster.read(1).tolist() == [[2] * 4] * 3
        (west, _, _, north), step = GRID.bounds(NEAR[0]), GRID.meters_per_pixel
        assert raster.transform @ (0, 0) == (west + 20 * step, north - 10 * step)
    assert np.array_equal(blocks.classes(NEAR[0]), classes_of(NEAR[0]))


def test_blocks_with_data_are_listed_north_to_south_with_a_small_preview(tmp_path):
    valid = np.ones((700, 700), bool)
    valid[:, 350:] = False
    preview = preview_of(Picture(np.full((700, 700, 3), 200, np.uint8) * valid[..., None], valid))
    blocks = FinishedBlocks(tmp_path, GRID)
    for block in [(1, -1), (-2, -1), (5, 0)]:
        blocks.put(block, np.zeros((700, 700), np.uint8), preview)
    blocks.put((9, 9), np.full((700, 700), NO_DATA, np.uint8), preview)
    assert list(blocks) == [(5, 0), (-2, -1), (1, -1)]
    assert blocks.finished() == {*blocks, (9, 9)}
    small = blocks.preview((5, 0))
    assert (small.valid.shape, small.valid.mean()) == ((448, 448), 0.5)
    assert np.abs(small.pixels[small.valid].astype(int) - 200).max() < 6
