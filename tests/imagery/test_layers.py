import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pyogrio
import pytest
import shapely

from consensus.errors import DebrislabError
from imagery.files.crs import projected
from imagery.layers import LayerFile, LayerKind, read_layers

AREAS, LINES = (
    LayerKind("zones", 2, "Choose:", "Buffer them."),
    LayerKind("roads", 1, "Choose:", "Use lines."),
)
SQUARE = shapely.box(-82, 26, -81.999, 26.001)
CORNERS = "\n -82,26,0 -81.999, 26,0\n\t-81.999,26.001 -82,26.001 "
RING = f"<LinearRing><coordinates>{CORNERS}</coordinates></LinearRing>"
POLYGON = f"<Polygon><outerBoundaryIs>{RING}</outerBoundaryIs></Polygon>"


def read(path, kind=AREAS, *wanted):
    (layer,) = read_layers([LayerFile(path)], kind, wanted)
    return layer


def write(path, names, shape=SQUARE, **options):
    wkb = shapely.to_wkb([shape] * len(names))
    options |= {"crs": "EPSG:4326", "geometry_type": shape.geom_type}
    pyogrio.raw.write(path, wkb, [np.array(names, object)], ["name"], **options)
    return path


def write_kml(path, content, start=""):
    text = f'{start}<kml xmlns="http://earth.google.com/kml/2.1"><Document>{content}</Document></kml>'
    path.write_text(text, encoding="utf-8")
    return path


def names_in(layer):
    return [layer.attributes(index)["name"] for index in range(len(layer.shapes))]


@pytest.mark.parametrize(
    ("encoding", "cpg"), [("UTF-8", None), ("UTF-8", "1252"), ("UTF-8", "UTF-8"), ("cp1252", None)]
)
def test_a_shapefile_keeps_its_accents_with_a_cpg_lost_or_wrong(tmp_path, encoding, cpg):
    path = write(tmp_path / "z.shp", names := ["Peñuelas", "Añasco", "Río"], encoding=encoding)
    path.with_suffix(".cpg").unlink()
    if cpg:
        path.with_suffix(".cpg").write_text(cpg)
    assert names_in(read(path)) == names


def test_a_letter_that_a_field_cuts_in_half_spoils_no_other(tmp_path):
    table = write(tmp_path / "z.shp", ["Peñuelas", "Añasco", "Canó"]).with_suffix(".dbf")
    table.write_bytes(table.read_bytes().replace("ó".encode(), b"\xc3 "))
    assert names_in(read(tmp_path / "z.shp")) == ["Peñuelas", "Añasco", "Can"]


def test_kml_as_google_earth_qgis_and_arcgis_write_it(tmp_path):
    hole = RING.replace(CORNERS, "-81.9998,26.0002 -81.9993,26.0002 -81.9993,26.0007")
    line = "<LineString><coordinates>-82,26 -82,26.001</coordinates></LineString>"
    path = write_kml(
        tmp_path / "z.kml",
        f"""<Folder xsi:schemaLocation=""><name>Wards</name><Style/>
        <Placemark><name>Peñuelas</name>{POLYGON}
          <ExtendedData><SchemaData><SimpleData name="pin">007</SimpleData></SchemaData></ExtendedData>
        </Placemark>
        <Placemark><ExtendedData><Data name="pin"><value>010</value></Data></ExtendedData>
        <MultiGeometry>{line}
          <Polygon><outerBoundaryIs>{RING}</outerBoundaryIs><innerBoundaryIs>{hole}</innerBoundaryIs></Polygon>
        </MultiGeometry></Placemark></Folder>
        <Placemark><description><![CDATA[<table><tr bgcolor="#D4E4F3"><td>OWNER</td>
          <td>A &amp; B</td></tr></table>]]></description>{line}</Placemark>
        <Placemark><Polygon><outerBoundaryIs/></Polygon></Placemark>""",
    )
    with zipfile.ZipFile(tmp_path / "z.KMZ", "w") as archive:
        archive.write(path, "doc.kml")
    for layer in map(read, (path, tmp_path / "z.KMZ")):
        assert (layer.name, *shapely.area(layer.shapes) / SQUARE.area) == pytest.approx(("z", 1, 0.875, 0, 0))
        assert [layer.attributes(index) for index in range(3)] == [
            {"name": "Peñuelas", "pin": "007", "folder": "Wards"},
            {"pin": "010", "folder": "Wards"},
            {"OWNER": "A & B"},
        ]
    assert shapely.length(read(path, LINES).shapes) == pytest.approx([0, 0.001, 0.001, 0])


def test_kml_leads_to_no_other_file(tmp_path):
    other = write_kml(tmp_path / "other.kml", f"<Placemark>{POLYGON}</Placemark>")
    link = f"<NetworkLink><Link><href>{other}</href></Link></NetworkLink>"
    with pytest.raises(DebrislabError, match="only links"):
        read(write_kml(tmp_path / "z.kml", link))
    entity = f'<!DOCTYPE kml [<!ENTITY other SYSTEM "{other.as_uri()}">]>'
    placemark = f"<Placemark><name>A&other;</name>{POLYGON}</Placemark>"
    assert names_in(read(write_kml(tmp_path / "z.kml", placemark, entity))) == ["A"]
    with pytest.raises(DebrislabError, match=r"z\.kml can't be read"):
        read(write_kml(tmp_path / "z.kml", placemark[:-20]))
    with pytest.raises(DebrislabError, match="nested"):
        read(write_kml(tmp_path / "z.kml", "<Folder>" * 5000 + "</Folder>" * 5000))


def test_kml_in_a_zip_is_read_unless_it_previews_another_layer(tmp_path):
    (folder := tmp_path / "portal").mkdir()
    write_kml(folder / "z.kml", f"<Placemark><name>KML</name>{POLYGON}</Placemark>")
    for expected in ("KML", "Shapefile"):
        shutil.make_archive(folder, "zip", folder)
        assert names_in(read(tmp_path / "portal.zip")) == [expected]
        write(folder / "z.shp", ["Shapefile"])


def test_a_file_geodatabase_as_a_folder_or_zipped(tmp_path):
    folder = write(tmp_path / "county.gdb", ["Añasco"], layer="Wards", driver="OpenFileGDB")
    write(folder, ["Main"], shapely.LineString(SQUARE.exterior), layer="Streets", driver="OpenFileGDB")
    shutil.make_archive(tmp_path / "county.gdb", "zip", tmp_path, "county.gdb")
    shutil.make_archive(tmp_path / "bare", "zip", folder)
    for path in (folder, tmp_path / "county.gdb.zip", tmp_path / "bare.zip"):
        wards = read(path)
        assert (wards.name, names_in(wards), names_in(read(path, LINES))) == ("Wards", ["Añasco"], ["Main"])
        assert wards.shapes[0].hausdorff_distance(SQUARE) < 1e-7

    other = write(tmp_path / "other.gpkg", ["secret"])
    layer = f'<OGRVRTLayer name="other"><SrcDataSource>{other}</SrcDataSource></OGRVRTLayer>'
    (folder / "a00000001.gdbtable").write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
    with pytest.raises(DebrislabError, match=r"county\.gdb can't be read"):
        read(folder)


def test_a_code_outside_its_list_of_meanings_stays_a_code(tmp_path):
    wkb, codes = shapely.to_wkb([SQUARE] * 3), np.int32([1, 0, 77])
    pyogrio.raw.write(tmp_path / "z.gpkg", wkb, [codes], ["name"], crs="EPSG:4326", geometry_type="Polygon")
    with closing(sqlite3.connect(tmp_path / "z.gpkg")) as database:
        database.executescript("""
            CREATE TABLE gpkg_data_columns
                (table_name, column_name, name, title, description, mime_type, constraint_name);
            CREATE TABLE gpkg_data_column_constraints (constraint_name, constraint_type, value,
                min, min_is_inclusive, max, max_is_inclusive, description);
            INSERT INTO gpkg_data_columns (table_name, column_name, constraint_name)
                VALUES ('z', 'name', 'use');
            INSERT INTO gpkg_data_column_constraints (constraint_name, constraint_type, value, description)
                VALUES ('use', 'enum', '1', 'House');
        """)
    assert names_in(read(tmp_path / "z.gpkg")) == ["House", 0, 77]


@pytest.mark.parametrize(
    "name",
    [
        "urn:ogc:def:crs,crs:EPSG::2237,crs:EPSG::6360",
        "EPSG:2237+6360",
        "http://www.opengis.net/def/crs-compound?1=http://www.opengis.net/def/crs/EPSG/0/2237"
        "&2=http://www.opengis.net/def/crs/EPSG/0/6360",
    ],
)
def test_a_compound_crs_is_its_horizontal_part(tmp_path, name):
    (in_feet,) = shapely.force_3d(projected(np.array([SQUARE]), "EPSG:4326", "EPSG:2237"))
    crs = {"crs": {"type": "name", "properties": {"name": name}}}
    (tmp_path / "z.json").write_text(json.dumps(in_feet.__geo_interface__ | crs))
    assert read(tmp_path / "z.json").shapes[0].hausdorff_distance(SQUARE) < 1e-7
