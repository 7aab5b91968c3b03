"""Files as agencies and other tools wrote them."""

import numpy as np
import pytest
from scipy import ndimage

from consensus.errors import DebrislabError
from imagery.splits import leans_to_val
from tests.imagery.rasters import ingest
from tests.real_data import real_data


def stitched(tiles):
    """(pixels, valid) of all tiles in their places."""
    size = len(next(iter(tiles.values())).picture.valid)
    (west, south), (east, north) = np.min(list(tiles), axis=0), np.max(list(tiles), axis=0)
    rgba = np.zeros(((north - south + 1) * size, (east - west + 1) * size, 4), np.uint8)
    for (column, row), tile in tiles.items():
        y, x = (north - row) * size, (column - west) * size
        rgba[y : y + size, x : x + size] = np.dstack([tile.picture.pixels, tile.picture.valid])
    return rgba[..., :3], rgba[..., 3] > 0


def test_joplin_has_no_holes_between_its_four_files():
    tiles = ingest(*sorted(real_data("joplin").glob("*.tif")))
    _, valid = stitched(tiles)
    assert len(tiles) == 587
    assert valid[94:-94, 94:-94].all()
    assert max(len(tile.source_hashes) for tile in tiles.values()) == 4
    assert 0.15 < np.mean([leans_to_val(tile.split_key) for tile in tiles.values()]) < 0.25


def test_the_noaa_collar_is_no_data_and_its_forests_are_not():
    pixels, valid = stitched(ingest(real_data("rasters/20200307aC0853900w361030n.tif")))
    assert (pixels[valid].max(axis=1) <= 3).mean() < 0.001  # A tenth of the file is collar.
    assert valid[41 : len(valid) * 3 // 4, 82:-82].all()
    edge = valid & ndimage.binary_dilation(~valid)
    assert (pixels[edge].max(axis=1) <= 12).mean() < 0.005


@pytest.mark.parametrize(
    ("name", "tile_meters", "count", "size"),
    [
        ("image_2000px.tif", 50, 100, 155),
        ("image_rgba.tif", 50, 132, 44),  # 42 px would be 50 Mercator metres.
        ("tile_0_107.tif", 50, 9, 164),
        ("sample_geotiff.tif", 50, 81, 100),
        ("m_4709963_se_14_1_20180716.tif", 500, 72, 100),
        ("feet/autzen.jpg", 50, 525, 164),
    ],
)
def test_ordinary_rasters(name, tile_meters, count, size):
    tiles = ingest(real_data(f"rasters/{name}"), tile_meters=tile_meters)
    pixels, valid = stitched(tiles)
    assert len(tiles) == count
    assert {tile.picture.valid.shape for tile in tiles.values()} == {(size, size)}
    inset = size * 5 // 4
    assert valid[inset:-inset, inset:-inset].all()
    assert 40 < pixels[valid].mean() < 180


@pytest.mark.parametrize(("name", "count"), [("cog_rgba.tif", 18), ("cog_rgb_mask.tif", 19)])
def test_masked_pixels_are_no_data(name, count):
    tiles = ingest(real_data(f"rasters/{name}"), tile_meters=10)
    assert len(tiles) == count
    assert not stitched(tiles)[1][10:-67].all()


@pytest.mark.parametrize(
    ("name", "message"),
    [("rgb_deflate.tif", "too coarse for 50 m tiles"), ("no-crs/autzen.jpg", "--crs.*--gsd")],
)
def test_rasters_that_need_a_message(name, message):
    with pytest.raises(DebrislabError, match=message):
        ingest(real_data(f"rasters/{name}"))
