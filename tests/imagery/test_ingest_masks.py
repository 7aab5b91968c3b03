"""Gaps that are marked in a `.msk` sidecar."""

import numpy as np
import pytest
import rasterio

from consensus.errors import DebrislabError
from imagery.ingest import Source, open_source
from tests.imagery.rasters import cell, flat, ingest, north_up, texture, write_raster

GAP = np.ones((400, 400), bool)
GAP[120:280, 120:280] = False


def write_masked(path, **options):
    """100 m square, with a gap of 40 m square."""
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        return write_raster(path, texture(400, 400), north_up(0.25), mask=GAP, **options)


def write_mask(image, *planes):
    path = image.with_name(f"{image.name}.msk")
    return write_raster(path, np.array(planes, np.uint8) * 255, compress="deflate")


def square_meters(tiles):
    return sum(tile.picture.valid.sum() * tile.meters_per_pixel**2 for tile in tiles.values())


@pytest.mark.parametrize("suffix", [".msk", ".MSK"])
def test_the_gap_is_no_data(tmp_path, suffix):
    path = write_masked(tmp_path / "ortho.tif")
    (tmp_path / "ortho.tif.msk").rename(tmp_path / f"ortho.tif{suffix}")
    assert square_meters(ingest(path)) == 8400


def test_a_mask_joins_the_files_own_and_one_band_alone_makes_no_gap(tmp_path):
    path = write_raster(tmp_path / "a.tif", texture(400, 400), north_up(0.25), mask=GAP)
    strip = np.ones((400, 400), bool)
    strip[:4] = False
    write_mask(path, strip, strip, np.zeros_like(strip))
    assert square_meters(ingest(path)) == 8300


def test_a_mask_that_cannot_be_used_is_not_passed_over(tmp_path):
    path = write_raster(tmp_path / "a.tif", texture(400, 400))
    write_mask(path, GAP[:200])
    with pytest.raises(DebrislabError, match="no whole TIFF of the image's size"):
        open_source(path)
    mask = write_mask(path, GAP)
    mask.write_bytes(mask.read_bytes()[:-20])
    with pytest.raises(DebrislabError, match=r"a\.tif\.msk"):
        open_source(path)


def test_a_mask_brings_in_no_other_file(tmp_path):
    path = write_raster(tmp_path / "a.tif", flat(400, 400, 100))
    with rasterio.open(write_mask(path, GAP), "r+") as mask:
        mask.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(path))
    with pytest.raises(DebrislabError, match="has a mask"):
        open_source(path)
    (tmp_path / "a.tif.msk").unlink()
    write_mask(write_mask(path, np.ones_like(GAP)), np.zeros_like(GAP))
    assert ingest(path)[cell()].picture.valid.all()


def test_a_file_has_changed_if_its_mask_has(tmp_path):
    source = open_source(path := write_masked(tmp_path / "a.tif"))
    record = source.to_record()
    assert Source.from_record(path, record).is_unchanged()
    (tmp_path / "a.tif.msk").unlink()
    assert not source.is_unchanged() and not source.is_masked_like(open_source(path))
    del record["mask_sha256"]
    assert Source.from_record(path, record).is_unchanged()
