import codecs
import json
import sqlite3
import zipfile

import numpy as np
import pyogrio
import pytest
import shapely
from rasterio.features import geometry_mask

from consensus.classes import NO_DATA
from consensus.errors import DebrislabError
from debrislab.maps import products
from debrislab.maps.products import zone_table
from imagery.files.crs import projected
from imagery.layers import LayerFile, records
from tests.debrislab.maps.mapped import Mapped, patches

UTM = "EPSG:32616"
SQUARE = shapely.box(660_000, 3_311_900, 660_100, 3_312_000)
SQUARE_M2 = 10_001.7


def write_layer(path, shapes=(SQUARE,), crs=UTM, names=None, **options):
    shapes = projected(np.array(shapes), UTM, crs)
    names = np.array(names or [f"Peña {number}" for number in range(len(shapes))], object)
    options.setdefault("geometry_type", shapes[0].geom_type)
    pyogrio.raw.write(path, shapely.to_wkb(shapes), [names], ["name"], crs=crs, **options)
    return path


def write_geojson(path, shapes, properties=None):
    in_degrees = projected(np.array(shapes), UTM, "EPSG:4326")
    features = [
        {"type": "Feature", "geometry": shape and shape.__geo_interface__, "properties": own}
        for shape, own in zip(in_degrees, properties or [None] * len(shapes), strict=True)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def zipped(path, files, folder="county data/"):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, folder + file.name)
            archive.writestr(f"__MACOSX/._{file.name}", "resource fork")
    return path


def read_zones(path, layer=None):
    (zones,) = products.read_zones(products.ZoneChoice([LayerFile(path)], [layer] if layer else []))
    return zones


def refusal(path, layer=None):
    with pytest.raises(DebrislabError) as raised:
        read_zones(path, layer)
    assert path.name in str(raised.value)
    return str(raised.value)


def test_overlapping_zones_of_any_shape_agree_with_the_raster(tmp_path):
    mapped, rng = Mapped(tmp_path, patches(0)), np.random.default_rng(0)
    paths = rng.uniform(-30, 210, (130, 4, 2)) * (1, -1) + (mapped.west, mapped.north)
    shapes = [*shapely.buffer(shapely.linestrings(paths[:120]), 7), *map(shapely.MultiPoint, paths[120:])]
    shapes[120:] = [points.buffer(20) - points.buffer(9) for points in shapes[120:]]
    summary = mapped.write(write_layer(tmp_path / "roads.gpkg", shapes, geometry_type="Unknown"))
    each = summary["mapped_m2"] / (mapped.classes != NO_DATA).sum()
    for shape, row in zip(shapes, mapped.zone_rows(), strict=True):
        inside = mapped.classes[geometry_mask([shape], (120, 120), mapped.transform, invert=True)]
        for key, pixels in {"low": inside == 1, "high": inside == 2, "mapped": inside != NO_DATA}.items():
            assert float(row[f"{key}_m2"] or 0) == pytest.approx(pixels.sum() * each, abs=0.1)
    most = max(mapped.zone_rows(), key=lambda row: float(row["debris_m2"] or 0))
    assert summary["zones"]["top"][0]["name"] == most["name"]


def test_parcels_that_tile_the_ground_add_up_to_the_total(tmp_path):
    mapped = Mapped(tmp_path, patches(1))
    # Their edges run through the pixels' centres.
    parcels = [
        mapped.box(x, y, x + 31, y + 31) for x in np.arange(-0.5, 120, 31) for y in np.arange(-0.5, 120, 31)
    ]
    summary = mapped.write(write_layer(tmp_path / "parcels.gpkg", parcels))
    assert sum(float(row["debris_m2"]) for row in mapped.zone_rows()) == pytest.approx(
        summary["debris_m2"], abs=0.1
    )


def test_ground_without_imagery_is_not_ground_without_debris(tmp_path):
    classes = np.zeros((80, 80), np.uint8)
    classes[:10, :10], classes[20:30, 20:30], classes[40:, 40:] = 1, NO_DATA, NO_DATA
    mapped = Mapped(tmp_path, classes)
    bow_tie = shapely.Polygon([mapped.transform @ point for point in [(0, 0), (10, 10), (10, 0), (0, 10)]])
    cases = [
        (mapped.box(0, 40, 40, 80), "whole", 0),
        (bow_tie, "whole", 50),
        (shapely.MultiPolygon([mapped.box(0, 0, 6, 10), mapped.box(4, 0, 10, 10)]), "whole", 100),
        (shapely.GeometryCollection([mapped.box(0, 0, 5, 10), shapely.Point(0, 0)]), "whole", 50),
        (mapped.box(-9, 0, 5, 5), "partial", 25),
        (mapped.box(15, 15, 25, 25), "partial", 0),
        (mapped.box(30, 30, 50, 50), "partial", 0),
        (mapped.box(-2e5, -2e5, 2e5, 2e5), "partial", 100),
        (mapped.box(21, 21, 29, 29), "outside", None),
        (mapped.box(50, 50, 60, 60), "outside", None),
        (mapped.box(9000, 0, 9010, 10), "outside", None),
        (mapped.box(1.1, 1.1, 1.2, 1.2), "under a pixel", None),
        (SQUARE.centroid, "no polygon", None),
        (None, "no polygon", None),
    ]
    summary = mapped.write(write_geojson(tmp_path / "z.geojson", [shape for shape, _, _ in cases]))
    for (_, coverage, pixels), row in zip(cases, mapped.zone_rows(), strict=True):
        assert row["coverage"] == coverage
        if pixels is None:
            assert row["low_m2"] == row["debris_share"] == ""
        else:
            assert float(row["low_m2"]) / 1.5**2 == pytest.approx(
                pixels, rel=0.21 if row["zone"] == "2" else 1e-3
            )
    assert summary["zones"]["coverage"]["outside"] == 3


def test_zones_from_another_place_are_remarked_on(tmp_path):
    mapped = Mapped(tmp_path, patches(2, 42, 42), corner=(500_000, 4_000_000))
    assert (
        "No zone of z.gpkg lies on the imagery" in mapped.write(write_layer(tmp_path / "z.gpkg"))["notes"][0]
    )


def test_attributes_come_through_as_text_in_the_table_and_the_report(tmp_path):
    mapped = Mapped(tmp_path, np.ones((40, 40), np.uint8))
    properties = [
        {"name": "<img src=x>", "=A1": "=1+1", "low_m2": -3, "zone": "R-1"},
        {"name": 'a,"b"\nc', "pin": 12345678901234567890, "tags": ["é"]},
    ]
    mapped.write(write_geojson(tmp_path / "<b>.geojson", [SQUARE, SQUARE], properties))
    first, second = mapped.zone_rows()
    assert [first[key] for key in ("zone", "'=A1", "own_low_m2", "own_zone")] == ["1", "'=1+1", "-3", "R-1"]
    assert [second[key] for key in ("name", "pin", "tags")] == ['a,"b"\nc', "12345678901234567890", '["é"]']
    page = (mapped.out / "report.html").read_text(encoding="utf-8")
    assert "&lt;img src=x&gt;" in page
    assert "&lt;b&gt;.geojson" in page


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:2238"])
@pytest.mark.parametrize("name", ["z.geojson", "z.gpkg", "z.shp", "z.zip"])
def test_every_format_and_crs_gives_the_same_zone(tmp_path, name, crs):
    path = write_layer(tmp_path / name.replace("zip", "shp"), crs=crs)
    if name.endswith("zip"):
        path = zipped(
            tmp_path / name, [file.rename(file.with_name(file.name.upper())) for file in tmp_path.glob("z.*")]
        )
    zones = read_zones(path)
    assert projected(zones.shapes, "EPSG:4326", UTM)[0].hausdorff_distance(SQUARE) < 0.05
    assert zones.m2[0] == pytest.approx(SQUARE_M2, abs=1)
    assert zones.attributes(0)["name"] == "Peña 0"


def test_files_as_other_programs_save_them(tmp_path):
    path = write_geojson(tmp_path / "z.JSON", [SQUARE])
    feature = json.loads(path.read_text())["features"][0]
    feature["geometry"]["coordinates"] = [
        [[*point, 7] for point in feature["geometry"]["coordinates"][0][:-1]]
    ]
    for content in (
        codecs.BOM_UTF8 + json.dumps(feature).encode(),
        json.dumps(feature["geometry"]).encode("utf-16"),
    ):
        path.write_bytes(content)
        assert read_zones(path).m2 == pytest.approx([SQUARE_M2], abs=1)

    old = write_layer(tmp_path / "old.shp", encoding="cp1252")
    old.with_suffix(".cpg").unlink()
    assert read_zones(old).attributes(0) == {"name": "Peña 0"}

    numbers, missing = np.array([2**60 + 1, 0]), np.array([False, True])
    wkb = shapely.to_wkb([SQUARE] * 2)
    pyogrio.raw.write(
        tmp_path / "n.gpkg", wkb, [numbers], ["pin"], [missing], geometry_type="Polygon", crs=UTM
    )
    assert [read_zones(tmp_path / "n.gpkg").attributes(index)["pin"] for index in (0, 1)] == [2**60 + 1, None]


def test_each_record_of_a_geojson_gets_its_row(tmp_path):
    square = {"geometry": SQUARE.__geo_interface__}
    records = [
        square | {"properties": {"type": "Feature", "value": float("nan")}},
        square | {"type": "FEATURE", "id": 7, "properties": []},
        {"type": "Feature"},
        {"type": "FeatureCollection", "features": [square | {"type": "Feature"}]},
    ]
    (tmp_path / "z.json").write_text(
        json.dumps({"type": "FeatureCollection", "crs": UTM, "features": records})
    )
    zones = read_zones(tmp_path / "z.json")
    assert zones.m2 == pytest.approx([SQUARE_M2, SQUARE_M2, 0, SQUARE_M2], abs=1)
    assert (zones.attributes(0)["type"], zones.attributes(1)) == ("Feature", {"id": 7})


def test_the_one_layer_of_polygons_is_taken_and_several_need_a_choice(tmp_path):
    path = write_layer(tmp_path / "county.gpkg", [SQUARE.centroid], layer="hydrants")
    assert "buffer them" in refusal(path)
    write_layer(path, layer="parcels")
    assert len(read_zones(path).shapes) == 1
    write_layer(path, [SQUARE] * 2, layer="wards")
    assert "--zones-layer: parcels, wards" in refusal(path)
    assert "no layer 'towns'" in refusal(path, "towns")
    assert len(read_zones(path, "Wards").shapes) == 2

    write_layer(tmp_path / "roads.shp", [shapely.LineString(SQUARE.exterior)])
    write_layer(tmp_path / "wards.shp", [SQUARE] * 3)
    both = zipped(tmp_path / "both.zip", [*tmp_path.glob("roads.*"), *tmp_path.glob("wards.*")])
    assert len(read_zones(both).shapes) == 3


def test_zones_that_cannot_be_placed_are_refused(tmp_path):
    write_layer(tmp_path / "z.shp").with_suffix(".prj").unlink()
    assert "has no .prj" in refusal(tmp_path / "z.shp")
    with pytest.warns(UserWarning, match="crs"):
        pyogrio.raw.write(tmp_path / "z.gpkg", shapely.to_wkb([SQUARE]), [], [], geometry_type="Polygon")
    assert "no known CRS" in refusal(tmp_path / "z.gpkg")
    (tmp_path / "metres.geojson").write_text(shapely.to_geojson(SQUARE))
    assert "in metres" in refusal(tmp_path / "metres.geojson")


@pytest.mark.parametrize("name", ["z.geojson", "z.gpkg", "z.shp", "z.zip", "z.vrt"])
def test_a_file_cannot_lead_to_another_and_a_cut_one_is_named(tmp_path, name):
    other = write_layer(tmp_path / "other.gpkg")
    layer = f'<OGRVRTLayer name="other"><SrcDataSource>{other}</SrcDataSource></OGRVRTLayer>'
    (tmp_path / name).write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
    refusal(tmp_path / name)
    if name.endswith((".geojson", ".gpkg", ".shp")):
        (tmp_path / name).unlink()
        whole = write_layer(tmp_path / name, [SQUARE] * 50).read_bytes()
        (tmp_path / name).write_bytes(whole[: len(whole) // 2])
        refusal(tmp_path / name)


def test_a_shapefile_whose_attributes_are_cut_short_is_refused(tmp_path):
    attributes = write_layer(tmp_path / "z.shp", [SQUARE] * 50).with_suffix(".dbf")
    attributes.write_bytes(attributes.read_bytes()[:2000])
    refusal(tmp_path / "z.shp")


def test_a_linked_crs_is_not_followed_and_a_view_is_not_run(tmp_path):
    prj = write_layer(tmp_path / "z.shp").with_suffix(".prj")
    link = {"crs": {"type": "link", "properties": {"href": prj.as_uri(), "type": "esriwkt"}}}
    (tmp_path / "z.geojson").write_text(json.dumps(SQUARE.__geo_interface__ | link))
    assert "no known CRS" in refusal(tmp_path / "z.geojson")

    database = sqlite3.connect(write_layer(tmp_path / "z.gpkg", layer="z", SPATIAL_INDEX="NO"))
    database.executescript("ALTER TABLE z RENAME TO hidden; CREATE VIEW z AS SELECT * FROM hidden")
    database.close()
    assert "no layer of shapes" in refusal(tmp_path / "z.gpkg")


@pytest.mark.parametrize("name", ["z.geojson", "z.gpkg"])
@pytest.mark.parametrize(("limit", "unit"), [("MAX_FEATURES", "features"), ("MAX_BYTES", "bytes")])
def test_limits(tmp_path, monkeypatch, name, limit, unit):
    monkeypatch.setattr(records, limit, 2)
    assert f"over 2 {unit}" in refusal(write_layer(tmp_path / name, [SQUARE] * 3))


def test_a_small_file_cannot_ask_for_endless_work(tmp_path):
    zigzag = shapely.Polygon([(160 * (-1) ** step, step / 100) for step in range(2000)])
    (tmp_path / "z.geojson").write_text(shapely.to_geojson(zigzag))
    assert "vertices" in refusal(tmp_path / "z.geojson")
    (tmp_path / "deep.json").write_text("[" * 200_000)
    assert "can't be read" in refusal(tmp_path / "deep.json")


@pytest.mark.parametrize(("crs", "west"), [("EPSG:32760", 819_720), ("EPSG:4326", 819_840)])
def test_a_zone_astride_the_180th_meridian_is_one_piece_of_ground(tmp_path, crs, west):
    """The second map lies wholly east of the meridian."""
    mapped = Mapped(tmp_path, np.ones((80, 80), np.uint8), corner=(west, 8_140_200), epsg=32760)
    zone = projected(np.array([shapely.box(819_750, 8_140_110, 819_870, 8_140_170)]), "EPSG:32760", crs)
    pyogrio.raw.write(tmp_path / "z.gpkg", shapely.to_wkb(zone), [], [], crs=crs, geometry_type="Polygon")
    mapped.write(tmp_path / "z.gpkg")
    (row,), shown = mapped.zone_rows(), 90 if west == 819_720 else 30
    assert float(row["zone_m2"]) == pytest.approx(120 * 60, rel=0.003)
    assert float(row["low_m2"]) == pytest.approx(shown * 60, rel=0.003)
    assert mapped.layer("zones_z")[0][0].area == pytest.approx(120 * 60, rel=1e-4)


def test_each_layer_has_its_table_and_its_shapes_and_a_hit_needs_a_least_area(tmp_path, monkeypatch):
    monkeypatch.setattr(zone_table, "CELLS_AT_ONCE", 60)
    classes = np.zeros((40, 40), np.uint8)
    classes[:3, :3], classes[:2, 10:12], classes[:, 38:] = 2, 1, NO_DATA
    mapped = Mapped(tmp_path, classes)
    parcels = [mapped.box(left, 0, left + 10, 40) for left in (0, 10, 20, 30, 90)] + [None]
    own = [
        {"fid": "A", "pin": 2**60 + 1, "Name": "x", "name": 1, "acres": 1, "hit": True},
        {"pin": None, "name": "b\0\ud800", "acres": 0.5, "": [1]},
    ]
    (tmp_path / "other").mkdir()
    files = [
        write_geojson(tmp_path / "Lots!.geojson", parcels, own + [None] * 4),
        write_layer(tmp_path / "other/lots.shp", [mapped.box(0, 0, 40, 40)]),
    ]
    summary = mapped.write(files)
    first, second = summary["zone_layers"]
    assert (summary["zones"], first["with_debris"], first["hit"], second["hit"]) == (first, 2, 1, 1)
    assert [row["hit"] for row in mapped.zone_rows()] == ["yes", "no", "no", *["unknown"] * 3]
    assert float(mapped.zone_rows(second["table"])[0]["debris_m2"]) == summary["debris_m2"]

    shapes, fields = mapped.layer(first["gis_layer"])
    assert shapely.hausdorff_distance(shapes[:5], parcels[:5]).max() < 0.01 and shapes[5] is None
    assert np.isnan(fields["debris_m2"]).tolist() == [False] * 4 + [True] * 2
    assert [fields[name][0] for name in ("own_fid", "Name", "name_", "own_hit")] == ["A", "x", "1", "true"]
    assert (fields["acres"][1], fields["name_"][1], fields["unnamed"][1]) == (0.5, "b?", "[1]")
    assert read_zones(mapped.out / "debris.gpkg", first["gis_layer"]).attributes(0)["pin"] == 2**60 + 1
    assert len(mapped.layer(second["gis_layer"])[0]) == 1

    assert [mapped.write(files[0], hit_area_m2=m2)["zones"]["hit"] for m2 in (0, 9, 21)] == [2, 2, 0]
