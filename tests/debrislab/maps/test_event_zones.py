import pytest
import shapely

import debrislab
from consensus.errors import DebrislabError
from debrislab.maps.events.layers import layers_folder, offer_layers
from debrislab.maps.events.zones import stored_zones, zone_shelf
from tests.debrislab.maps.test_map_zones import write_layer
from tests.event_maps import add_model, map_event, project_with_flights, tiny_model
from tests.projects import make_project

COUNTY = shapely.to_geojson(shapely.box(-86, 29.5, -85, 30.5)).encode()
POINT = shapely.to_geojson(shapely.Point(-85, 30)).encode()


@pytest.fixture
def shelf(tmp_path):
    return zone_shelf(make_project(tmp_path / "project", tiles=0), 1)


def upload(shelf, files, *layers, dropped=()):
    shelf.update(offer_layers(shelf.project, files), layers, dropped)


def held(shelf):
    return [(file.path.name, *file.chosen) for file in shelf.files()]


def two_layers(folder):
    write_layer(folder / "gis.gpkg", layer="parcels")
    return write_layer(folder / "gis.gpkg", layer="wards")


def test_uploads_lie_side_by_side_and_one_of_the_same_name_takes_its_place(shelf, tmp_path):
    write_layer(tmp_path / "Lots.shp")
    lots = {path.name.upper(): path.read_bytes() for path in tmp_path.glob("Lots.*")}
    upload(shelf, {"../county.GEOJSON": COUNTY} | lots)
    upload(shelf, {"gis.gpkg": two_layers(tmp_path).read_bytes()}, "Wards", "parcels")
    for _ in range(2):
        upload(shelf, {"County.json": COUNTY, "gis.gpkg": (tmp_path / "gis.gpkg").read_bytes()})
    assert held(shelf) == [("County.json", "County"), ("LOTS.shp", "LOTS"), ("gis.gpkg", "wards", "parcels")]

    shelf.update(None, ["parcels"], dropped=["lots"])
    assert held(shelf) == [("County.json", "County"), ("gis.gpkg", "parcels")]
    assert len(list(layers_folder(shelf.project, 1).iterdir())) == 2
    assert not list(shelf.project.folder.glob("imports/*"))


def test_nothing_changes_unless_all_that_is_new_can_be_read(shelf, tmp_path):
    upload(shelf, {"county.geojson": COUNTY})
    for files, fault in [
        ({"county.geojson": POINT}, "holds no polygons"),
        ({"good.json": COUNTY, "cut.shp": b"", "cut.dbf": b""}, "cut.shp"),
        ({"gis.gpkg": two_layers(tmp_path).read_bytes()}, "parcels, wards"),
        ({f"{number}.json": COUNTY for number in range(13)}, "at most 12"),
    ]:
        with pytest.raises(DebrislabError, match=rf"{fault}.* The event keeps county\.geojson"):
            upload(shelf, files, dropped=["county.geojson"])
    with pytest.raises(DebrislabError, match="no zones named 'city'"):
        upload(shelf, {"good.json": COUNTY}, dropped=["city"])
    with pytest.raises(DebrislabError, match="Two files are named a"):
        offer_layers(shelf.project, {"a.gpkg": b"", "a.kml": b""})
    with pytest.raises(DebrislabError, match=r"b\.dbf is no layer"):
        offer_layers(shelf.project, {"a.shp": b"", "b.dbf": b""})
    assert [file.path.read_bytes() for file in shelf.files()] == [COUNTY]
    assert not list(shelf.project.folder.glob("imports/*"))


def test_zones_that_the_first_version_stored_stay_first_until_they_are_replaced(shelf, tmp_path):
    (folder := layers_folder(shelf.project, 1)).mkdir(parents=True)
    two_layers(folder)
    upload(shelf, {"county.json": COUNTY}, "wards")
    assert held(shelf) == [("gis.gpkg", "wards"), ("county.json", "county")]
    upload(shelf, {"gis.json": COUNTY})
    assert held(shelf) == [("gis.json", "gis"), ("county.json", "county")]
    assert not (folder / "gis.gpkg").exists()


def test_an_event_keeps_its_layers_and_least_area_from_map_to_map(tmp_path):
    project = project_with_flights(tmp_path / "project")
    add_model(project, tiny_model(tmp_path, tile_meters=50))
    (tmp_path / "county.json").write_bytes(COUNTY)
    write_layer(tmp_path / "lots.gdb", layer="Lots", driver="OpenFileGDB")
    public = debrislab.Project(project.folder)
    result = public.map_event("storm", zones=[tmp_path / "county.json", tmp_path / "lots.gdb"], hit_area=1e6)
    assert [table["name"][0] for table in list(result.zone_layers.values())[1:]] == ["Peña 0"]
    assert list(result.zone_layers) == ["county", "Lots"]

    (result.folder / "zones-edited.csv").write_text("mine")
    assert "zones-lots.csv" in map_event(project).downloads()
    made = map_event(project, drop_zones=["county"])
    assert [(one["name"], one["hit_area_m2"]) for one in made.summary()["zone_layers"]] == [("Lots", 1e6)]
    assert sorted(path.name for path in made.folder.glob("zones*")) == ["zones-edited.csv", "zones.csv"]
    with pytest.raises(DebrislabError, match="0 or more"):
        map_event(project, hit_area=-1)
    assert stored_zones(project, 1).hit_area_m2 == 1e6
