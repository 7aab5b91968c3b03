"""A map shows one moment, in its true colours."""

import datetime
import json
import os
from pathlib import Path

import numpy as np
import pytest
import rasterio

import debrislab as library
from tests.debrislab.maps.raster.making import read_raster, same
from tests.debrislab.maps.running.conftest import write_flight
from tests.imagery.rasters import flat, north_up, write_raster
from tests.labeling_app.cli.test_commands import debrislab  # noqa: F401

# ruff: noqa: F811 (the fixture is imported)


def test_dated_folders_of_before_and_after_are_not_mapped_together(debrislab, model, tmp_path):
    before, after = Path("ian/2022-09-27"), Path("ian/2022-09-29")
    before.mkdir(parents=True)
    after.mkdir()
    truth = write_flight(after / "a.tif", 2, 2)
    os.utime(after / "a.tif", (1, 1))
    write_raster(before / "a.tif", flat(192, 192, 90), north_up(0.5))
    errors = debrislab("map", model, "ian", "--out", "map", fails=True)
    assert all(words in errors for words in ("2022-09-27", "2022-09-29", "--date", "--one-flight"))
    assert "--before" not in errors and not Path("map").exists()

    summary = json.loads(debrislab("map", model, "ian", "--out", "map", "--date", "2022-09-29", "--json"))
    assert (read_raster("map/debris.tif")[0] == truth).mean() > 0.9
    assert summary["dates"] == ["2022-09-29"]
    assert "dated 2022-09-29 by" in Path("map/report.html").read_text()
    assert "--overwrite" in debrislab("map", model, "ian", "--out", "map", "--date", "2022-09-27", fails=True)

    with pytest.raises(library.SeveralMoments, match="`one_flight`") as raised:
        library.make_map(model, "ian", "both")
    assert raised.value.dates == [datetime.date(2022, 9, 27), datetime.date(2022, 9, 29)]
    finest = library.make_map(model, "ian", "before", date=raised.value.dates[0])
    debrislab("map", model, "ian", "--out", "both", "--one-flight")
    assert same(read_raster("both/debris.tif"), read_raster(finest.raster))
    assert "dated 2022-09-27 to 2022-09-29 by" in Path("both/report.html").read_text()


def test_heights_are_passed_over_and_bands_can_be_ordered(debrislab, model, tmp_path):
    write_flight(tmp_path / "true.tif", 2, 2)
    debrislab("map", model, "true.tif", "--out", "true")
    Path("job").mkdir()
    with rasterio.open("true.tif") as file:
        write_raster(Path("job/ortho.tif"), file.read((3, 2, 1)))
    write_raster(Path("job/dsm.tif"), np.ones((1, 192, 192), np.float32), north_up(0.5))
    for bands, is_right in (((), False), (("--bands", "3,2,1"), True)):
        summary = json.loads(debrislab("map", model, tmp_path / "job", "--out", "map", "--json", *bands))
        assert same(read_raster("map/debris.tif"), read_raster("true/debris.tif")) == is_right
    assert (summary["sources"], summary["dates"], summary["failures"]) == (["ortho.tif"], [], [])
    assert "dsm.tif" in summary["notes"][-1] and tmp_path.name not in summary["notes"][-1]
