import json
import os
import shutil
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from consensus.classes import NO_DATA
from debrislab.maps.raster.map_folder import MAP_BLOCKS_FOLDER
from debrislab.maps.running import cluster
from debrislab.maps.running.model import MapModel
from debrislab.maps.running.run import MAPPING, make_map
from imagery.ingest import find_imagery
from tests.debrislab.maps.raster.making import read_raster, same
from tests.debrislab.maps.running.conftest import write_flight
from tests.imagery.range_server import serving
from tests.imagery.rasters import flat, north_up, write_raster
from tests.labeling_app.cli.test_commands import debrislab  # noqa: F401
from tests.real_data import real_data
from training.model_card import read_card, write_card

# ruff: noqa: F811 (the fixture is imported)


def summary(out="map"):
    return json.loads(Path(out, "summary.json").read_text())


def test_a_folder_is_mapped_and_mapping_it_again_loads_no_model(debrislab, model, tmp_path, monkeypatch):
    Path("flight").mkdir()
    truth = write_flight(tmp_path / "flight" / "a.tif", 3, 4)
    monkeypatch.setenv("DEBRISLAB_CACHE", str(tmp_path / "cache"))
    assert "Mapped 27,6" in debrislab("map", model, "flight", "--out", "flight/map")
    classes, transform = first = read_raster("flight/map/debris.tif")
    assert transform == north_up()
    assert (classes == truth).mean() > 0.9
    assert summary("flight/map")["high_m2"] == pytest.approx((classes == 2).sum(), rel=0.005)
    assert {"debris.gpkg", "report.html"} < set(os.listdir("flight/map"))  # noqa: PTH208
    assert not Path("cache").exists()

    monkeypatch.setattr(MapModel, "load", None)
    printed = json.loads(debrislab("map", model, "flight", "--out", "flight/map", "--json"))
    assert printed == summary("flight/map")
    assert same(read_raster("flight/map/debris.tif"), first)

    shutil.rmtree(Path("flight/map", MAP_BLOCKS_FOLDER))
    assert find_imagery([Path("flight")]) == ([Path("flight/a.tif")], [])


def test_an_interrupted_run_leaves_no_map_and_goes_on(model, tmp_path):
    write_flight(tmp_path / "a.tif", 1, 16)
    shown = []

    def interrupting_once(step, done, total):
        if step == MAPPING:
            shown.append((done, total))
            if len(shown) == 3:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        make_map(model, [tmp_path / "a.tif"], tmp_path / "map", progress=interrupting_once)
    assert [path.name for path in (tmp_path / "map").iterdir()] == [MAP_BLOCKS_FOLDER]
    result = make_map(model, [tmp_path / "a.tif"], tmp_path / "map", progress=interrupting_once)
    (start, total), _, stopped, resumed, *_, last = shown
    assert (start, resumed, last) == (0, stopped, (total, total))
    assert result.summary["mapped_m2"] == pytest.approx(16 * 48 * 48, rel=0.005)


def test_bad_files_are_named_and_the_rest_is_mapped(debrislab, model, tmp_path):
    write_flight(tmp_path / "good.tif", 1, 2)
    write_flight(tmp_path / "cut.tif", 2, 2, east=96)
    os.truncate("cut.tif", 9000)
    Image.new("RGB", (60, 60)).save("photo.png")
    files = ("good.tif", "cut.tif", "photo.png", "absent.tif")
    errors = debrislab("map", model, *(tmp_path / name for name in files), "--out", "map", fails=True)
    for words in ("cut.tif is truncated", "photo.png is a plain image", "absent.tif does not", "3 files"):
        assert errors.count(words) == 1
    assert errors.index("cut.tif") < errors.index(MAPPING)
    assert read_raster("map/debris.tif")[0].shape == (48, 96)
    for handed_on in (json.dumps(summary()), Path("map/report.html").read_text()):
        assert all(name in handed_on for name in files)
        assert tmp_path.name not in handed_on

    write_flight(tmp_path / "cut.tif", 2, 2, east=96)
    debrislab("map", model, "good.tif", "cut.tif", "--out", "map")
    assert read_raster("map/debris.tif")[0].shape == (96, 192)


def test_a_url_gives_the_map_of_its_file_and_keeps_its_secret(debrislab, model, tmp_path):
    write_flight(tmp_path / "a.tif", 2, 2)
    debrislab("map", model, "a.tif", "--out", "file")
    with serving(tmp_path) as server:
        debrislab("map", model, server.url("a.tif") + "?token=hush-hush", "--out", "url")
    assert same(read_raster("url/debris.tif"), read_raster("file/debris.tif"))
    assert not any(b"hush-hush" in path.read_bytes() for path in Path("url").rglob("*") if path.is_file())


def test_the_scale_is_asked_for_if_unknown_and_another_is_noted(debrislab, model, tmp_path):
    write_flight(tmp_path / "a.tif", 1, 1)
    unknown = shutil.copytree(model, tmp_path / "unknown")
    write_card(read_card(model).model_copy(update={"tile_meters": None}), unknown)
    assert "--tile-meters" in debrislab("map", unknown, "a.tif", "--out", "map", fails=True)
    debrislab("map", unknown, "a.tif", "--out", "map", "--tile-meters", 24)
    assert "trained on 48 m" not in Path("map/report.html").read_text()
    debrislab("map", model, "a.tif", "--out", "map", "--tile-meters", 24)
    assert "trained on 48 m" in Path("map/report.html").read_text()


def test_a_retrained_model_in_the_same_folder_is_another_model(debrislab, model, tmp_path):
    write_flight(tmp_path / "a.tif", 1, 1)
    decoder = shutil.copytree(model, tmp_path / "m") / "decoder.safetensors"
    debrislab("map", "m", "a.tif", "--out", "map")
    decoder.write_bytes(decoder.read_bytes()[:-4] + np.float32(0.5).tobytes())
    assert "another model" in debrislab("map", "m", "a.tif", "--out", "map", fails=True)
    debrislab("map", "m", "a.tif", "--out", "map", "--overwrite")


def test_revised_blocks_reach_every_file_and_the_models_are_kept(model, tmp_path):
    def all_high(blocks, facts):
        return blocks.amended(lambda _, classes: np.where(classes == NO_DATA, classes, 2)), facts

    write_flight(tmp_path / "a.tif", 1, 1)
    revised = make_map(model, [tmp_path / "a.tif"], tmp_path / "map", revise=all_high)
    assert revised.summary["high_m2"] == revised.summary["mapped_m2"]
    assert (read_raster(tmp_path / "map" / "debris.tif")[0] == 2).all()
    assert make_map(model, [tmp_path / "a.tif"], tmp_path / "map").summary["low_m2"] > 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("a.tif --zones absent.geojson", "absent.geojson"),
        ("a.tif --bbox 10,10,11,11", "--bbox"),
        ("a.tif --tile-meters 0", "--tile-meters"),
        ("a.tif --scheduler=", "--scheduler is empty"),
        ("blank.tif", "only no-data"),
    ],
)
def test_what_cannot_be_mapped_gets_a_message(debrislab, model, tmp_path, words, cause):
    write_flight(tmp_path / "a.tif", 1, 1)
    write_raster(tmp_path / "blank.tif", flat(48, 48, 9), nodata=9)
    assert cause in debrislab("map", model, *words.split(), "--out", "map", fails=True)
    assert {path.name for path in tmp_path.glob("map/*")} <= {MAP_BLOCKS_FOLDER}


def test_a_scheduler_that_is_absent_or_not_installed(debrislab, model, tmp_path, monkeypatch):
    write_flight(tmp_path / "a.tif", 1, 1)
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.1)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        words = (
            "map",
            model,
            "a.tif",
            "--out",
            "map",
            "--scheduler",
            f"127.0.0.1:{unheard.getsockname()[1]}",
        )
        assert "No Dask scheduler answers" in debrislab(*words, fails=True)
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "debrislab[dask]" in debrislab(*words, fails=True)


@pytest.mark.parametrize(
    ("name", "words"),
    [("rgb_deflate.tif", ["too coarse for 48 m"]), ("no-crs/autzen.jpg", ["--crs", "--gsd"])],
)
def test_real_rasters_that_need_a_message(debrislab, model, name, words):
    errors = debrislab("map", model, real_data(f"rasters/{name}"), "--out", "map", fails=True)
    assert all(word in errors for word in words)
    assert not Path("map").exists()
