from dataclasses import replace

import numpy as np
import pytest
import shapely

from imagery.files.crs import projected
from tests.imagery.label_formats.reading import PLACE, drawing, read, save_json

EAST = replace(PLACE, tile_id=2, west=PLACE.west + 50)
FAR = replace(PLACE, tile_id=3, west=PLACE.west + 100)
UTM = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32617"}}


def feature(name, left, top, right, bottom, **properties):
    """A box, in metres from the first tile's upper left corner."""
    box = shapely.box(PLACE.west + left, PLACE.north - bottom, PLACE.west + right, PLACE.north - top)
    return {"type": "Feature", "geometry": box.__geo_interface__, "properties": {"Class": name} | properties}


def read_layer(folder, *features, crs=UTM, places=(PLACE, EAST, FAR), **options):
    content = {"type": "FeatureCollection", "features": features, "crs": crs}
    found = read("geojson", save_json(folder, content), (5, 5), places=lambda: places, **options)
    found.tiles = {
        label.target.tile_id: mask.tolist() for label, mask in zip(found.labels, found.masks, strict=True)
    }
    return found


def test_a_polygon_is_shared_out_and_a_tile_without_one_stays_unlabelled(tmp_path):
    found = read_layer(tmp_path, feature("high", 30, 0, 60, 10), feature("low", 900, 0, 950, 10))
    assert found.tiles == {1: drawing("00022", *["00000"] * 4), 2: drawing("20000", *["00000"] * 4)}
    assert found.notes["Polygons that lie on no tile, left out"] == 1


def test_an_outline_of_no_debris_says_what_was_looked_at(tmp_path):
    found = read_layer(tmp_path, feature("high", 0, 0, 10, 10), feature("No debris", -99, -99, 110, 40))
    assert found.tiles == {
        1: drawing("20000", *["00000"] * 3, "xxxxx"),
        2: drawing(*["00000"] * 4, "xxxxx"),
    }
    assert not found.problems and list(found.notes.values()) == [1]


def test_debris_outside_the_outline_is_reported(tmp_path):
    found = read_layer(tmp_path, feature("none", 0, 0, 50, 50), feature("high", 40, 0, 60, 10))
    assert list(found.tiles) == [1] and "Draw a polygon of class 'no debris'" in found.problem


def test_holes_heights_and_crossed_outlines(tmp_path):
    ring = shapely.geometry.shape(feature("", 0, 0, 30, 30)["geometry"])
    holed = shapely.force_3d(shapely.MultiPolygon([ring - ring.buffer(-10)]), 3)
    bow = np.array([(50, 0), (150, -50), (150, 0), (50, -50), (50, 0)]) + np.array([PLACE.west, PLACE.north])
    found = read_layer(
        tmp_path,
        {"geometry": holed.__geo_interface__, "properties": {"label": "low"}},
        {"geometry": {"type": "Polygon", "coordinates": [bow.tolist()]}, "properties": {"label": "high"}},
        {"geometry": None, "properties": None},
    )
    assert found.tiles[1] == drawing("11100", "10100", "11100", "00000", "00000")
    assert found.tiles[2] == drawing("20000", "22200", "22222", "22200", "20000")
    assert found.tiles[3] == [line[::-1] for line in found.tiles[2]]


def test_the_class_can_be_in_any_property_or_none(tmp_path):
    plain = feature(None, 0, 0, 10, 10, Kind=2)
    assert "(no class)" in read_layer(tmp_path, plain).problem
    assert read_layer(tmp_path, plain, classes={"(no class)": "low"}).mask[0, 0] == 1
    assert read_layer(tmp_path, plain, classes={"2": "high"}, class_field="kind").mask[0, 0] == 2


def test_the_same_ground_in_two_events_is_not_guessed(tmp_path):
    options = {"places": [PLACE, replace(PLACE, tile_id=9, event="Milton")], "events": ["Ian", "Milton"]}
    assert "both 'Ian' and 'Milton'" in read_layer(tmp_path, feature("low", 0, 0, 9, 9), **options).problem
    assert list(read_layer(tmp_path, feature("low", 0, 0, 9, 9, event="milton"), **options).tiles) == [9]


def test_polygons_of_an_event_that_the_project_lacks_land_on_no_other(tmp_path):
    ian, milton = feature("low", 0, 0, 9, 9, event="Ian"), feature("high", 0, 0, 9, 9, event="Milton")
    assert read_layer(tmp_path, ian, milton, events=["Ian"]).mask.max() == 1
    assert read_layer(tmp_path, milton, events=["Ian"]).mask.max() == 2


@pytest.mark.parametrize(
    ("crs", "cause"),
    [
        (None, "not longitude and latitude"),
        ({"properties": {"name": "+init=some-file:1"}}, "is unknown"),
        ({"properties": {"name": "EPSG:999999"}}, "is unknown"),
        ({"properties": {"name": "EPSG:32616"}}, "None of its polygons lies on a tile"),
    ],
)
def test_a_missing_or_wrong_crs_is_named(tmp_path, crs, cause):
    assert cause in read_layer(tmp_path, feature("low", 0, 0, 9, 9), crs=crs).problem


def test_a_point_is_no_label(tmp_path):
    point = feature("low", 0, 0, 9, 9) | {"geometry": {"type": "Point", "coordinates": [1, 2]}}
    assert "outlines no area" in read_layer(tmp_path, point).problem


def test_a_feature_as_other_programs_write_it(tmp_path):
    plain = feature("high", 0, 0, 20, 10)
    line = {"type": "LineString", "coordinates": plain["geometry"]["coordinates"][0][:2]}
    repaired = plain | {"geometry": {"type": "GeometryCollection", "geometries": [line, plain["geometry"]]}}
    compound = {"type": "name", "properties": {"name": "urn:ogc:def:crs,crs:EPSG::32617,crs:EPSG::5703"}}
    for record, crs in [(plain | {"type": "FEATURE"}, UTM), (repaired, UTM), (plain, compound)]:
        assert read_layer(tmp_path, record, crs=crs).tiles == {1: drawing("22000", *["00000"] * 4)}


def test_polygons_in_degrees_on_and_astride_the_180th_meridian(tmp_path):
    places = [replace(PLACE, tile_id=n, epsg=32760, west=819_720 + 50 * n, north=8_140_150) for n in range(3)]
    boxes = shapely.box(
        [819_760, 819_810], [8_140_140, 8_140_100], [819_830, 819_820], [8_140_150, 8_140_110]
    )
    astride, east = projected(boxes, "EPSG:32760", "EPSG:4326")
    assert astride.bounds[2] > 179 and astride.bounds[0] < -179 and east.bounds[2] < -179
    records = [
        {"geometry": shape.__geo_interface__, "properties": {"class": "low"}} for shape in (astride, east)
    ]
    assert read_layer(tmp_path, *records, crs=None, places=places).tiles == {
        0: drawing("00001", *["00000"] * 4),
        1: drawing("11111", *["00000"] * 3, "00001"),
        2: drawing("10000", *["00000"] * 4),
    }


def test_measures_and_empty_parts_change_nothing(tmp_path):
    plain = feature("high", 0, 0, 20, 10)
    (ring,) = plain["geometry"]["coordinates"]
    nothing = [{"type": "GeometryCollection", "geometries": []}, {"type": "LineString", "coordinates": []}]
    for geometry in (
        {"type": "Polygon", "coordinates": [[[*point, 3, None] for point in ring]]},
        {"type": "MultiPolygon", "coordinates": [[], [ring, []]]},
        {"type": "GeometryCollection", "geometries": [*nothing, plain["geometry"], plain["geometry"]]},
    ):
        found = read_layer(tmp_path, *(plain | {"geometry": one} for one in (geometry, *nothing)))
        assert not found.problems and found.tiles == {1: drawing("22000", *["00000"] * 4)}


def test_a_line_leaves_out_only_the_tile_that_it_lies_on(tmp_path):
    collapsed = feature("low", 60, 5, 70, 9)
    collapsed["geometry"] = {"type": "LineString", "coordinates": collapsed["geometry"]["coordinates"][0][:2]}
    found = read_layer(tmp_path, feature("high", 0, 0, 60, 10), collapsed)
    assert list(found.tiles) == [1] and "feature 2" in found.problem
