"""Finding imagery, and refusing files that are something else."""

import os

import numpy as np
import pytest
import rasterio
import rasterio.shutil

from consensus.errors import DebrislabError
from imagery.ingest import find_imagery, open_source
from imagery.ingest.finding import MAP_BLOCKS_FOLDER
from tests.imagery.rasters import cell, flat, ingest, write_raster


def test_folders_are_searched_and_junk_is_skipped(tmp_path):
    wanted = ["a.TIF", "b.jpg", "day 2/c.png"]
    junk = ["._a.TIF", "Thumbs.db", "a.tfw", "a.TIF.aux.xml", "a.TIF.ovr", "__MACOSX/a.tif", ".cache/d.png"]
    for name in [*wanted, *junk, "empty/notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    expected = [tmp_path / name for name in wanted]
    assert find_imagery([tmp_path, tmp_path / "b.jpg", tmp_path / "a.tfw"]) == (expected, [])
    files, messages = find_imagery([tmp_path / "gone", tmp_path / "empty", tmp_path / "a.tfw"])
    assert files == []
    assert ["gone does not exist" in messages[0], *("no imagery" in text for text in messages[1:])] == [
        True
    ] * 3


def test_linked_folders_are_searched_once_and_a_map_is_no_imagery(tmp_path):
    for name in (
        "disk/a.tif",
        "flight/map/debris.tif",
        "flight/map/b.tif",
        f"flight/map/{MAP_BLOCKS_FOLDER}/c.png",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "flight/day 1").symlink_to(tmp_path / "disk")
    (tmp_path / "disk/loop").symlink_to(tmp_path / "flight")
    files, messages = find_imagery([tmp_path / "flight"])
    assert ([file.name for file in files], messages) == (["a.tif", "b.tif"], [])


def test_images_that_cannot_be_opened_are_named_rather_than_skipped(tmp_path):
    for name in ("a.tif", "b.sid", os.fsdecode(b"caf\xe9.tif")):
        (tmp_path / name).touch()
    files, (too_long, other_format, misspelt) = find_imagery([tmp_path, tmp_path / ("x" * 300)])
    assert files == [tmp_path / "a.tif"]
    assert "does not exist" in too_long and "b.sid is in a format" in other_format
    assert "caf?.tif has a name" in misspelt


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", b"II*\0\xff\xff\0\0"])
def test_a_file_that_is_no_image_is_named(tmp_path, content):
    (tmp_path / "a.tif").write_bytes(content)
    with pytest.raises(DebrislabError, match=r"a\.tif is not a readable"):
        open_source(tmp_path / "a.tif")


def test_a_vrt_named_tif_cannot_read_another_file(tmp_path):
    rasterio.shutil.copy(
        write_raster(tmp_path / "other.tif", flat(50, 50, 9)), tmp_path / "a.tif", driver="VRT"
    )
    with pytest.raises(DebrislabError, match="not a readable"):
        open_source(tmp_path / "a.tif")


def test_sidecars_and_tags_cannot_bring_in_another_file(tmp_path):
    path = write_raster(tmp_path / "a.tif", flat(50, 50, 100))
    other = write_raster(tmp_path / "other.tif", np.zeros((1, 50, 50), np.uint8))
    with rasterio.open(other, "r+") as dataset:
        dataset.update_tags(**{f"INTERNAL_MASK_FLAGS_{band}": 2 for band in (1, 2, 3)})
    rasterio.shutil.copy(other, tmp_path / "a.tif.msk", driver="VRT")
    with rasterio.open(path) as dataset:
        assert not dataset.read_masks().any(), "GDAL left alone follows the sidecar"
    with pytest.raises(DebrislabError, match=r"has a mask, a\.tif\.msk, that is no whole TIFF"):
        open_source(path)
    (tmp_path / "a.tif.msk").rename(tmp_path / "a.tif.ovr")
    assert ingest(path)[cell()].picture.valid.all()
    with rasterio.open(path, "r+") as dataset:
        dataset.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(other))
    with pytest.raises(DebrislabError, match="refers to another file"):
        open_source(path)
