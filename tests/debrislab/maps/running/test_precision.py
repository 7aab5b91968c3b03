"""A map is made in one precision, whichever computers work on it."""

from contextlib import suppress

import pytest

from consensus.errors import DebrislabError
from debrislab.maps.running.model import MapModel
from debrislab.maps.running.run import MAPPING, MapOptions, make_map
from tests.debrislab.maps.raster.making import read_raster, same
from tests.debrislab.maps.running.conftest import write_flight


class Killed(BaseException):
    pass


@pytest.fixture
def map_on(model, tmp_path, monkeypatch):
    """Maps on a CPU with or without bfloat16, and returns the precisions that the model was loaded in."""
    write_flight(tmp_path / "a.tif", 1, 24)
    load, loads = MapModel.load, []
    monkeypatch.setattr(
        MapModel, "load", lambda own, compute: loads.append(compute.precision) or load(own, compute)
    )

    def run(native, out, killed=False, **options):
        def progress(step, done, total):
            if killed and step == MAPPING and done > total / 2:
                raise Killed

        monkeypatch.setattr("training.compute.has_native_bfloat16", lambda: native)
        loads.clear()
        with suppress(Killed):
            make_map(model, [tmp_path / "a.tif"], tmp_path / out, MapOptions(**options), progress)
        return list(loads)

    return run


def test_a_map_begun_in_float32_goes_on_in_it(map_on, tmp_path):
    assert map_on(False, "whole") == map_on(False, "resumed", killed=True) == ["float32"]
    assert map_on(True, "resumed") == ["float32"]
    assert same(*(read_raster(tmp_path / name / "debris.tif") for name in ("whole", "resumed")))


def test_one_begun_in_bfloat16_is_kept_or_started_again_but_never_mixed(map_on, tmp_path):
    def blocks():
        return {path.name: path.read_bytes() for path in (tmp_path / "map/.debrislab-blocks").iterdir()}

    assert map_on(True, "map", killed=True) == ["bfloat16"]
    begun = blocks()
    with pytest.raises(DebrislabError, match=r"made in bfloat16.*--overwrite"):
        map_on(False, "map")
    assert blocks() == begun
    assert map_on(False, "map", overwrite=True) == ["float32"]
    map_on(False, "whole")
    assert blocks() == {
        path.name: path.read_bytes() for path in (tmp_path / "whole/.debrislab-blocks").iterdir()
    }


def test_a_finished_map_is_written_again_on_any_computer(map_on):
    assert map_on(True, "map") == ["bfloat16"]
    assert map_on(False, "map") == []
