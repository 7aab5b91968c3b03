"""Files that are cut short or spoilt give a message, and never made-up pixels."""

import io
import os
import zlib

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.windows import Window

from consensus.errors import DebrislabError
from imagery.ingest import CutReport, Grid, cut_cells, mosaic, open_source, open_sources
from tests.imagery.rasters import UTM, cell, flat, ingest, north_up, planes, texture, write_raster

TILED = {"tiled": True, "blockxsize": 64, "blockysize": 64}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("strips.tif", {}),
        ("tiles.tif", {"tiled": True, "compress": "lzw"}),
        ("cog.tif", {"driver": "COG", "blocksize": 128, "compress": "jpeg"}),
        ("a.jpg", {"driver": "JPEG"}),
        ("a.png", {"driver": "PNG"}),
    ],
)
@pytest.mark.parametrize("kept", [0.6, 0.99])
def test_a_truncated_file_is_named_and_gives_no_tile(tmp_path, name, options, kept):
    good = write_raster(tmp_path / "good.tif", texture(50, 50), north_up(east=-50))
    bad = write_raster(tmp_path / name, texture(400, 400), **options)
    os.truncate(bad, int(bad.stat().st_size * kept))
    (source,), (problem,) = open_sources([bad, good])
    assert source.path == good and f"{name} is truncated" in problem


def test_damage_in_the_middle_of_a_file_leaves_only_whole_tiles(tmp_path, monkeypatch):
    monkeypatch.setattr(mosaic, "MAX_BLOCK_CELLS", 1)
    values = texture(500, 50)
    bad = write_raster(tmp_path / "bad.tif", values, compress="deflate", blockysize=10)
    with bad.open("r+b") as file:
        file.seek(bad.stat().st_size // 2)
        file.write(bytes(3000))
    good = write_raster(tmp_path / "good.tif", flat(25, 25, 99), north_up(2, south=450))
    report = CutReport()
    tiles = ingest(bad, good, report=report)
    assert (list(report.failures), report.left_out) == ([bad], 0)
    assert (planes(tiles.pop(cell(south=9))) == 99).all()
    assert 2 < len(tiles) < 6
    for south in range(len(tiles)):
        assert np.array_equal(planes(tiles[cell(south=south)]), values[:, 50 * south : 50 * south + 50])


def test_a_truncated_tiff_is_found_though_its_corners_are_whole(tmp_path):
    backwards, with_overviews = tmp_path / "backwards.tif", tmp_path / "overviews.tif"
    for number, (x, y) in enumerate([(0, 0), (64, 64), (0, 64), (64, 0)]):
        mode = ("r+",) if number else ("w", "GTiff", 128, 128, 3, UTM, north_up(), "uint8")
        layout = {} if number else {**TILED, "compress": "lzw", "sparse_ok": True}
        with rasterio.open(backwards, *mode, **layout) as dataset:
            dataset.write(texture(64, 64), window=Window(x, y, 64, 64))
    with rasterio.open(write_raster(with_overviews, texture(20, 600), compress="lzw"), "r+") as dataset:
        dataset.build_overviews([2])
    for path in (backwards, with_overviews):
        open_source(path)
        os.truncate(path, path.stat().st_size - 100)
        with pytest.raises(DebrislabError, match=r"is truncated or damaged \(it has"):
            open_source(path)


@pytest.mark.parametrize("hole", [0.5, 0.97], ids=["middle", "end"])
def test_a_hole_in_a_jpeg_tiff_gives_no_made_up_tile(tmp_path, monkeypatch, hole):
    """Download managers reserve the whole size first, so an unfinished file holds zeros."""
    monkeypatch.setattr(mosaic, "MAX_BLOCK_CELLS", 1)
    path = write_raster(tmp_path / "a.tif", texture(640, 64), compress="jpeg", **TILED)
    whole, size = ingest(path), path.stat().st_size
    with rasterio.open(path) as dataset:
        start = int(dataset.get_tag_item(f"BLOCK_OFFSET_0_{int(hole * 10)}", "TIFF", 1))
    with path.open("r+b") as file:
        file.seek(start + size // 20)
        file.write(bytes(min(size // 15, size - file.tell())))
    report = CutReport()
    sources, problems = open_sources([path])
    tiles = list(cut_cells(Grid(32616, 50), sources, [], report))
    (message,) = [*problems, *report.failures.values()]
    assert "a.tif is truncated or damaged (its decoder says" in message
    assert all(tile.png == whole[tile.cell].png for tile in tiles)
    assert bool(tiles) == (hole == 0.5)


def as_jpeg(**options):
    Image.fromarray(np.moveaxis(texture(200, 200), 0, 2)).save(saved := io.BytesIO(), "JPEG", **options)
    return saved.getvalue()


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
def test_a_cameras_quirks_are_no_damage_and_hide_none(tmp_path, options):
    jpeg = as_jpeg(**options).replace(b"\xff\xdb", bytes(20) + b"\xff\xdb", 1)[:-2]
    if "progressive" not in options:
        jpeg = jpeg.replace(b"\x03\x11\x00\x3f\x00", b"\x03\x11\x00\x00\x00", 1)
    middle = len(jpeg) // 2
    for name, content in {
        "padded": jpeg + bytes(40),
        "stray": jpeg + b"1234",
        "longer": jpeg[:middle] + jpeg[middle - 300 :],
        "short": jpeg[:middle],
    }.items():
        (tmp_path / f"{name}.jpg").write_bytes(content + b"\xff\xd9" + b"a trailer")
    sources, problems = open_sources([tmp_path])
    assert [source.path.stem for source in sources] == ["padded", "stray"]
    assert len(problems) == 2 and all("is truncated or damaged" in problem for problem in problems)


@pytest.mark.parametrize(
    ("options", "junk"),
    [
        ({"compress": "deflate"}, zlib.compress(bytes(10**5))[:60]),
        ({"compress": "deflate", "interleave": "band", **TILED}, zlib.compress(bytes(10**5))[:60]),
        ({"compress": "packbits"}, b"\x82\x63" * 30),
    ],
    ids=["deflate", "deflate-tiles", "packbits"],
)
def test_damage_that_makes_a_block_too_long_gives_no_tile(tmp_path, options, junk):
    path = write_raster(tmp_path / "a.tif", texture(200, 50), **options)
    with rasterio.open(path) as dataset:
        start = int(dataset.get_tag_item("BLOCK_OFFSET_0_1", "TIFF", 3))
    with path.open("r+b") as file:
        file.seek(start)
        file.write(junk)
    report = CutReport()
    assert not ingest(path, report=report) and "a.tif is truncated or damaged" in report.failures[path]


def test_a_file_that_changes_after_it_was_hashed_gives_no_tile(tmp_path):
    source = open_source(write_raster(tmp_path / "a.tif", flat(50, 50, 100)))
    os.utime(write_raster(source.path, flat(50, 50, 200)), (1, 1))
    report = CutReport()
    assert not list(cut_cells(Grid(32616, 50), [source], [], report))
    assert "a.tif changed while" in report.failures[source.path]
