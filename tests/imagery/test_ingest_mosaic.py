"""Several files, and several ingests."""

import os
import shutil

import numpy as np
import psutil
import pytest
import rasterio
from rasterio import Affine

from imagery.ingest import CutReport, Grid, Mosaic, cut_cells, mosaic, open_source, reader
from tests.imagery.rasters import cell, flat, ingest, north_up, planes, texture, write_ground, write_raster


def pngs(tiles):
    return {key: tile.png for key, tile in tiles.items()}


@pytest.fixture
def halves(tmp_path):
    """They meet 20 m into the second of three cells."""
    values = texture(50, 150)
    west = write_raster(tmp_path / "west.tif", values[..., :70])
    return west, write_raster(tmp_path / "east.tif", values[..., 70:], north_up(east=70)), values


def test_a_cell_under_half_covered_is_left_out_and_counted(halves):
    report = CutReport()
    assert set(ingest(halves[0], report=report)) == {cell()}
    assert report.left_out == 1


def test_a_later_neighbour_completes_the_border_cells(halves):
    west, east, values = halves
    tiles = ingest(east, earlier=[open_source(west)])
    assert set(tiles) == {cell(1), cell(2)}
    assert np.array_equal(planes(tiles[cell(1)]), values[..., 50:100])
    assert set(tiles[cell(1)].source_hashes) == {open_source(west).sha256, open_source(east).sha256}


def test_an_earlier_source_that_moved_or_changed_is_listed(halves):
    west, east, _ = halves
    earlier = [open_source(west)]

    def missing():
        report = CutReport()
        assert ingest(east, earlier=earlier, report=report)[cell(1)].picture.valid.all() != bool(
            report.missing
        )
        return report.missing

    os.utime(west, (1, 1))
    assert missing() == []
    write_raster(west, texture(50, 70, seed=9))
    assert missing() == [west]
    west.unlink()
    assert missing() == [west]


def test_the_finest_wins_and_then_the_newest(tmp_path):
    def flight(name, values, meters, year):
        tags = {"ACQUISITION_DATE": f"{year}-10-11"}
        return write_raster(tmp_path / name, values, north_up(meters), tags=tags)

    paths = [
        flight("coarse.tif", flat(25, 75, 50), 2, 2024),
        flight("new.tif", flat(100, 50, 200), 0.500001, 2020),
        flight("old.tif", flat(100, 150, 100), 0.5, 2018),
    ]
    tiles = ingest(*paths)
    assert planes(tiles[cell(0)])[0, 0].tolist() == [200] * 50 + [100] * 50
    assert planes(tiles[cell(1)])[0, 0].tolist() == [100] * 50 + [50] * 50
    assert planes(tiles[cell(2)]).shape == (3, 25, 25)
    assert pngs(ingest(*reversed(paths))) == pngs(tiles)
    assert pngs(ingest(paths[0], earlier=[open_source(path) for path in paths[1:]])) == pngs(tiles)


def test_a_copy_is_no_newer_flight(tmp_path):
    old = write_raster(tmp_path / "2022-09-29.tif", flat(50, 50, 100))
    write_raster(tmp_path / "2022-09-30.tif", flat(50, 50, 200))
    shutil.copy(old, tmp_path / "2022-10-05.tif")
    assert (planes(ingest(tmp_path)[cell()]) == 200).all()


def test_neither_modification_times_nor_order_settle_a_tie(tmp_path):
    paths = [write_raster(tmp_path / f"{value}.tif", flat(50, 50, value)) for value in (100, 200)]
    first = pngs(ingest(*paths))
    for newer, older in (paths, paths[::-1]):
        os.utime(older, (1000, 1000))
        os.utime(newer, (2000, 2000))
        assert pngs(ingest(newer, older)) == pngs(ingest(older, newer)) == first


def test_files_in_degrees_join_without_a_seam(tmp_path):
    whole = write_ground(tmp_path / "whole.tif", "EPSG:4326", Affine.scale(5e-6, -5e-6))
    with rasterio.open(whole) as dataset:
        values, transform = dataset.read(), dataset.transform
    quarters = [
        write_raster(
            tmp_path / f"{x}-{y}.tif",
            values[:, y : y + 130, x : x + 130],
            transform @ Affine.translation(x, y),
            "EPSG:4326",
        )
        for x in (0, 130)
        for y in (0, 130)
    ]
    joined = ingest(*quarters)[cell()]
    assert joined.picture.valid.all()
    assert np.abs(planes(joined).astype(int) - planes(ingest(whole)[cell()])).max() <= 5


def test_tiles_do_not_depend_on_how_the_file_is_read(tmp_path, monkeypatch):
    values = texture(500, 500)
    y, x = np.mgrid[:500, :500]
    values[:, 3 * x + y < 600] = 0
    path = write_raster(tmp_path / "a.tif", values, north_up(0.4) @ Affine.rotation(7), compress="jpeg")
    at_once = pngs(ingest(path))
    monkeypatch.setattr(mosaic, "MAX_BLOCK_CELLS", 1)
    monkeypatch.setattr(reader, "CHUNK_SIDE", 90)
    assert len(at_once) > 9
    assert pngs(ingest(path)) == at_once


def test_any_cell_can_be_read_at_any_size_however_little_of_it_is_covered(halves):
    west, east, values = halves
    with Mosaic(Grid(32616, 50), [open_source(west)]) as one:
        assert one.cells() == [cell(0), cell(1)]
        pictures = one.read([cell(1), cell(2)])
        assert list(pictures) == [cell(1)] and pictures[cell(1)].valid.mean() == 0.4
        assert one.read([]) == {}
    with Mosaic(Grid(32616, 50), [open_source(east), open_source(west)]) as both:
        small = both.read(both.cells(), 5)
        assert np.array_equal(both.read([cell(1)], 5)[cell(1)].pixels, small[cell(1)].pixels)
    means = values[..., 50:100].reshape(3, 5, 10, 5, 10).mean(axis=(2, 4))
    assert np.abs(np.moveaxis(small[cell(1)].pixels, 2, 0) - means).max() <= 1


def test_few_files_are_open_at_once_and_none_after_a_cancel(tmp_path):
    paths = [
        write_raster(tmp_path / f"{n}.tif", texture(50, 50, n), north_up(east=50 * n)) for n in range(20)
    ]
    counts = []

    def open_now():
        return sum(file.path.endswith(".tif") for file in psutil.Process().open_files())

    def progress(step, done, total):
        counts.append(open_now() - before)
        if step == "Cutting tiles" and done == 19:
            raise KeyboardInterrupt

    before = open_now()
    with pytest.raises(KeyboardInterrupt):
        list(cut_cells(Grid(32616, 50), list(map(open_source, paths)), [], CutReport(), progress))
    assert max(counts) == reader.MAX_OPEN_FILES
    assert open_now() == before
