import json

import numpy as np
import pytest

from consensus.errors import DebrislabError
from debrislab.maps.raster.map_folder import MANIFEST_FILE, MAP_BLOCKS_FOLDER, finished_blocks, publishing
from imagery.ingest import Bbox
from tests.debrislab.maps.raster.making import (
    Counting,
    by_colour,
    by_whim,
    coverage,
    make_blocks,
    make_raster,
    same,
)
from tests.imagery.rasters import flat, north_up, texture, write_raster


@pytest.fixture
def flight(tmp_path):
    return write_raster(tmp_path / "flight.tif", texture(50, 50))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "map"


def cut(*paths, **options):
    return coverage(*paths, block_windows=2, **options)


def test_a_run_that_stops_again_and_again_computes_no_window_twice(flight, out, tmp_path):
    at_once, in_pieces = Counting(by_whim), Counting(by_whim)
    expected = make_raster(cut(flight), tmp_path / "whole", at_once)
    for _ in range(2):
        make_blocks(cut(flight), out, in_pieces, choose=lambda blocks: blocks[-1:] + blocks[:1])
    assert 0 < in_pieces.windows < at_once.windows
    assert same(make_raster(cut(flight), out, in_pieces), expected)
    assert same(make_raster(cut(flight), out, in_pieces), expected)
    assert in_pieces.windows == at_once.windows


def test_a_kill_at_any_write_loses_at_most_one_block(tmp_path, monkeypatch):
    made, at_once = cut(write_raster(tmp_path / "a.tif", texture(20, 30))), Counting(by_whim)
    expected = make_raster(made, tmp_path / "whole", at_once)
    replace = type(tmp_path).replace

    def dying(path, target):
        allowed.pop()
        return replace(path, target)

    for writes in range(9):
        counted, allowed = Counting(by_whim), [True] * writes
        with monkeypatch.context() as patch, pytest.raises(IndexError):
            patch.setattr(type(tmp_path), "replace", dying)
            make_blocks(made, tmp_path / str(writes), counted)
        assert same(make_raster(made, tmp_path / str(writes), counted), expected)
        assert counted.windows <= at_once.windows + 2 * 2


def test_only_about_one_row_of_blocks_waits_on_disk(tmp_path, out):
    made, waiting = cut(write_raster(tmp_path / "a.tif", texture(170, 30))), []

    def watching(blocks):
        for block in blocks:
            waiting.append(len(list(out.rglob("*.npz"))))
            yield block

    make_blocks(made, out, choose=watching)
    assert len(waiting) >= 14
    assert max(waiting) <= 4


@pytest.mark.parametrize("change", ["added", "replaced"])
def test_a_changed_file_redoes_only_the_blocks_near_it(tmp_path, out, change):
    files = [write_raster(tmp_path / "a.tif", texture(20, 190)), tmp_path / "b.tif"]
    write_raster(files[1], texture(20, 20, 1), north_up(east=180))
    make_blocks(cut(*files[: 1 if change == "added" else 2]), out)
    write_raster(files[1], texture(20, 20, 2), north_up(east=180, south=5))
    again, fresh = Counting(by_whim), Counting(by_whim)
    assert same(make_raster(cut(*files), out, again), make_raster(cut(*files), tmp_path / "fresh", fresh))
    assert 0 < again.windows < fresh.windows / 2


def test_a_moved_file_is_not_mapped_again(flight, out):
    make_blocks(cut(flight), out)
    counted = Counting(by_whim)
    make_blocks(cut(flight.rename(flight.with_name("moved.tif"))), out, counted)
    assert counted.windows == 0


@pytest.mark.parametrize("difference", ["another model", "--tile-meters", "--bbox", "flight.tif"])
def test_another_map_replaces_this_one_only_when_told_to(flight, out, tmp_path, difference):
    expected = make_raster(cut(flight), out)
    other, options = {
        "another model": (cut(flight), {"name": "other", "model": by_colour}),
        "--tile-meters": (cut(flight, tile_meters=24), {}),
        "--bbox": (cut(flight, bbox=Bbox(-85.5, 29.9, -85.4, 30)), {}),
        "flight.tif": (cut(write_raster(tmp_path / "b.tif", texture(40, 40, 1), north_up(east=70))), {}),
    }[difference]
    with pytest.raises(DebrislabError, match=f"{difference}.*--overwrite"):
        make_blocks(other, out, **options)
    assert same(make_raster(cut(flight), out, model=None), expected)
    fresh = make_raster(other, tmp_path / "fresh", **options)
    assert same(make_raster(other, out, overwrite=True, **options), fresh)


def test_a_run_that_made_nothing_does_not_stand_in_the_way(flight, out):
    make_blocks(cut(flight), out, choose=lambda blocks: [])
    assert list(make_blocks(cut(flight), out, name="other")[0])


def test_damage_is_named_and_other_files_fill_in_only_there(tmp_path, out):
    tiled = {"tiled": True, "blockxsize": 64, "blockysize": 64, "compress": "deflate"}
    fine = write_raster(tmp_path / "fine.tif", flat(32, 1280, 50) + texture(32, 1280) // 8, **tiled)
    whole = fine.read_bytes()
    fine.write_bytes(whole[: len(whole) // 2] + bytes(500) + whole[len(whole) // 2 + 500 :])
    coarse = write_raster(tmp_path / "coarse.tif", flat(16, 640, 200), north_up(2))

    def by_file(pictures):
        return (np.eye(3, dtype=np.float32)[one.pixels[..., 0] // 100].transpose(2, 0, 1) for one in pictures)

    made = coverage(fine, coarse, tile_meters=64, block_windows=4)
    (message,) = make_blocks(made, out, by_file)[1]
    classes, _ = make_raster(made, out, by_file)
    assert "fine.tif" in message
    assert [np.unique(classes[:, at]).tolist() for at in (100, 640, 1200)] == [[0], [2], [0]]


def test_a_file_that_was_out_of_reach_is_tried_again(flight, out, tmp_path):
    made = cut(flight)
    flight.rename(tmp_path / "away")
    assert "flight.tif" in make_blocks(made, out)[1][0]
    (tmp_path / "away").rename(flight)
    assert make_blocks(made, out)[1] == []
    assert same(make_raster(made, out, model=None), make_raster(made, tmp_path / "fresh"))


def test_a_second_run_on_one_folder_is_refused(flight, out):
    def meanwhile(blocks):
        with pytest.raises(DebrislabError, match="Another run"):
            make_blocks(cut(flight), out, overwrite=True)
        return blocks

    assert list(make_blocks(cut(flight), out, choose=meanwhile)[0]) == list(finished_blocks(out))


def test_someone_elses_folder_or_file_is_left_alone(flight, tmp_path):
    for out in (tmp_path, flight):
        with pytest.raises(DebrislabError, match="another --out"):
            make_blocks(cut(flight), out, overwrite=True)
    assert list(tmp_path.iterdir()) == [flight]


def test_blocks_of_unknown_origin_are_not_used(flight, out):
    make_blocks(cut(flight), out)
    manifest = out / MAP_BLOCKS_FOLDER / MANIFEST_FILE
    manifest.write_text(json.dumps({"format_version": 3}))
    with pytest.raises(DebrislabError, match="Upgrade"):
        make_blocks(cut(flight), out)
    manifest.unlink()
    with pytest.raises(DebrislabError, match="missing or damaged"):
        make_blocks(cut(flight), out)


def test_files_replace_the_last_maps_only_when_all_are_written(out):
    def contents():
        return {path.name: path.read_text() for path in out.iterdir() if path.is_file()}

    (out / MAP_BLOCKS_FOLDER).mkdir(parents=True)
    names = ("debris.gpkg", "zones.csv", "summary.json")
    for name in (*names, "debris.gpkg-wal", "mine.qgz"):
        (out / name).write_text("old")
    before = contents()
    with pytest.raises(KeyboardInterrupt), publishing(out, names, "summary.json") as staging:
        (staging / "debris.gpkg").write_text("half")
        raise KeyboardInterrupt
    assert contents() == before
    with publishing(out, names, "summary.json") as staging:
        for name in ("debris.gpkg", "summary.json"):
            (staging / name).write_text("new")
    assert contents() == {"debris.gpkg": "new", "summary.json": "new", "mine.qgz": "old"}
