"""Files as agencies and other tools wrote them, against GDAL's own warp onto the map's pixels."""

import numpy as np
import pytest
import rasterio
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT
from scipy import ndimage

from consensus.classes import NO_DATA
from tests.debrislab.maps.raster.making import coverage, make_raster
from tests.real_data import real_data


def by_brightness(pictures):
    for picture in pictures:
        bright = picture.pixels[..., 1] > 100
        yield np.stack([~bright, bright, np.zeros_like(bright)]).astype(np.float32)


def mapped_and_warped(name, tile_meters, out):
    """The map's classes, and the file's first three bands and mask as GDAL lays them on the same pixels."""
    path = real_data(f"rasters/{name}")
    made = coverage(path, tile_meters=tile_meters)
    classes, transform = make_raster(made, out, by_brightness)
    grid = dict(zip(("height", "width"), classes.shape, strict=True), transform=transform)
    with (
        rasterio.open(path) as file,
        WarpedVRT(file, crs=made.layout.grid.crs, resampling=Resampling.average, **grid) as warped,
    ):
        return classes, warped.read()[:3], warped.dataset_mask() > 0


@pytest.mark.parametrize(
    ("name", "tile_meters"),
    [
        ("image_2000px.tif", 50),
        ("image_rgba.tif", 50),
        ("tile_0_107.tif", 50),
        ("m_4709963_se_14_1_20180716.tif", 500),
        ("feet/autzen.jpg", 300),
        ("cog_rgba.tif", 10),
        ("cog_rgb_mask.tif", 10),
    ],
)
def test_the_map_lies_on_the_imagery_and_covers_it(tmp_path, name, tile_meters):
    classes, colours, flagged = mapped_and_warped(name, tile_meters, tmp_path)
    valid = flagged if name.startswith("cog") else colours.any(0)
    assert ((classes != NO_DATA) == valid).mean() > 0.985

    def agreement(shift):
        return np.mean(np.roll(classes, shift, (0, 1)) == (colours[1] > 100), where=valid)

    assert agreement((0, 0)) > max(0.9, *map(agreement, [(0, 1), (0, -1), (1, 0), (-1, 0)]))


def test_the_noaa_collar_is_no_data(tmp_path):
    classes, colours, _ = mapped_and_warped("20200307aC0853900w361030n.tif", 300, tmp_path)
    assert (classes[ndimage.minimum_filter(colours.max(0) == 0, 5)] == NO_DATA).mean() > 0.999
    assert (classes[colours.max(0) > 30] != NO_DATA).mean() > 0.995


def test_16_bit_grey_has_one_stretch(tmp_path):
    classes, (grey,), _ = mapped_and_warped("sample_geotiff.tif", 50, tmp_path)
    dark, bright = np.percentile(grey[classes == 0], 95), np.percentile(grey[classes == 1], 5)
    assert dark < bright
