import json

import pyogrio
import pytest
from shapely import box
from typer.testing import CliRunner

from consensus.errors import DebrislabError
from db.schema.vocabulary import TileState
from debrislab import Project, make_map
from debrislab.maps.events.earlier import flights_to_map
from debrislab.maps.events.results import EventMap
from debrislab.project.status import project_flights
from labeling_app.cli.main import app
from tests.event_maps import tile_in, tiny_model
from tests.imagery.rasters import north_up, texture, write_raster
from tests.projects import add_imagery
from tests.two_flights import (
    CLEARED,
    NEW,
    PIXEL,
    REMAINING,
    SECOND,
    STREETS,
    project_flown_twice,
    write_layer,
)

KINDS = ["cleared_m2", "remaining_m2", "new_m2"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("model"), tile_meters=50)


@pytest.fixture
def project(tmp_path, model):
    with Project(project_flown_twice(tmp_path / "project", model).folder) as project:
        yield project


def map_event(project, *options):
    words = ["map-event", project.folder, "--event", "storm", "--flight", SECOND, *options]
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_what_changed_in_all_and_by_zone(project, tmp_path):
    zones = {"=west": box(15, -95, 50, -5), "east": box(50, -95, 150, 0), "beyond": box(105, -95, 150, 0)}
    zones_file = write_layer(tmp_path / "wards.geojson", zones)
    made = project.map_event("storm", flight=SECOND, since="FIRST", zones=zones_file, out=tmp_path / "out")
    change = made.summary["change"]
    # The later flight shows strips of 10 m and 2.5 m less of the earlier's ground.
    assert change["compared_m2"] == pytest.approx(90 * 97.5, rel=0.002)
    new = NEW.area - 10 * 2.5
    assert [change[kind] for kind in KINDS] == pytest.approx([CLEARED.area, REMAINING.area, new], rel=0.002)
    assert (change["offset_m"], change["not_lined_up_m2"]) == (10.3, 0)
    assert change["since"] == {"flight_id": 1, "name": "first", "date": "2022-10-01"}

    table = made.change.set_index("name")
    assert list(table["coverage"]) == ["whole", "partial", "outside"]
    assert list(table.loc["=west", KINDS]) == pytest.approx([CLEARED.area, 0, 150], rel=0.002)
    assert list(table.loc["east", KINDS]) == pytest.approx([0, REMAINING.area, 0], rel=0.002)
    assert table.loc["beyond", KINDS].isna().all()
    assert [zone["name"] for zone in change["zone_layers"][0]["top"]] == ["east", "=west"]
    _, _, _, (kinds, m2) = pyogrio.raw.read(made.polygons, layer="change")
    assert dict(zip(kinds + "_m2", m2, strict=True)) == pytest.approx({k: change[k] for k in KINDS}, abs=0.01)
    assert "What changed since flight first (2022-10-01)" in made.report.read_text(encoding="utf-8")

    # A third flight, of other ground, brings the second's map up to date without taking its comparison.
    path = write_raster(tmp_path / "3.tif", texture(40, 40), north_up(PIXEL, east=500))
    add_imagery(project, path, flight="third")
    apart = project.map_event("storm", flight="third", since=SECOND).summary
    assert (apart["change"]["compared_m2"], apart["change"]["cleared_m2"]) == (0, None)
    assert EventMap(project, 2, 1).summary()["change"] == change
    by_name = {flight.name: flight for flight in project_flights(project)}
    circle = flights_to_map(project, 1, by_name[SECOND], by_name["third"])
    assert [flight.name for flight in circle] == ["third", SECOND]

    again = project.map_event("storm", flight=SECOND, out=tmp_path / "out")
    assert again.summary["change"] is None and again.change.empty
    assert not list(tmp_path.rglob("out/change.csv")) + list(project.folder.glob("maps/event-2/*/change.csv"))


def test_a_flight_that_is_not_earlier_is_refused(project):
    for since, why in {"first": "with itself", SECOND: "is later than", "third": "has no flight"}.items():
        with pytest.raises(DebrislabError, match=why):
            project.map_event("storm", flight="first", since=since)
    assert not (project.folder / "maps").exists()


def test_an_event_keeps_its_roads_until_good_ones_replace_them(project, tmp_path):
    with pytest.raises(DebrislabError, match=r"no map of .* with roads"):
        project.send_roads("storm", flight=SECOND)
    streets = write_layer(tmp_path / "streets.geojson", STREETS)
    told = map_event(project, "--roads", streets, "--since", "first", "--send-roads")
    assert "78 m blocked; 0 m narrowed; 0 m unseen; 48 m no debris seen" in told.stdout
    assert "unchecked count: 600 m2 cleared, 400 m2 remaining" in told.stdout
    assert "Added 1 tile under the worst roads" in told.stderr
    assert [tile_in(project, across, 2, 2).state for across in (0, 1)] == [TileState.VOTING, TileState.POOL]
    assert project.send_roads("storm", flight=SECOND).tiles == 0

    with pytest.raises(DebrislabError, match=r"holds no lines.*keeps streets\.geojson"):
        project.map_event("storm", flight="first", roads=write_layer(tmp_path / "a.geojson", {"a": NEW}))
    # Elm may lie beyond the first flight's edge.
    assert list(project.map_event("storm", flight="first").roads["state"]) == ["blocked", "blocked", "unseen"]
    for name, street in [("elm", "Elm"), ("elm", "Oak")]:
        path = write_layer(tmp_path / f"{name}.geojson", {street: STREETS[street]})
        assert set(project.map_event("storm", flight="first", roads=path).roads["name"]) == {street}
    assert project.plan_removal("storm").roads == "elm.geojson"
    assert json.loads(map_event(project, "--drop-roads", "--json").stdout)["roads"] is None
    assert "roads.csv" not in EventMap(project, 2, 1).downloads()


def test_a_map_without_roads_removes_only_its_own_table(model, tmp_path):
    raster, out = write_raster(tmp_path / "a.tif", texture(80, 80), north_up(PIXEL)), tmp_path / "map"
    assert len(make_map(model, raster, out, roads=write_layer(tmp_path / "a.geojson", STREETS)).roads) == 3
    assert make_map(model, raster, out).roads.empty and not (out / "roads.csv").exists()
    (out / "roads.csv").write_text("mine")
    assert make_map(model, raster, out).roads.empty and (out / "roads.csv").read_text() == "mine"
