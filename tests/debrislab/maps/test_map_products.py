import base64
import io
import json
import re
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pyproj
import pytest
import shapely
from PIL import Image
from rasterio.features import rasterize
from scipy import ndimage
from scipy.spatial.distance import pdist

from consensus.classes import NO_DATA
from debrislab.maps.products import ModelScores, geopackage, polygons
from debrislab.maps.products.styles import leave_raster_style
from tests.debrislab.maps.mapped import FACTS, Mapped, patches
from tests.programs import find_program


def geodesic_m2(shape, epsg):
    to_degrees = pyproj.Transformer.from_crs(epsg, 4326, always_xy=True).transform
    in_degrees = shapely.transform(shape, to_degrees, interleaved=False)
    return abs(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(in_degrees)[0])


def assert_polygons_match(mapped, summary):
    shapes, columns = mapped.layer("debris")
    assert shapely.is_valid(shapes).all()
    drawn = rasterize(
        zip(shapes, columns["class"], strict=True), mapped.classes.shape, transform=mapped.transform
    )
    assert (drawn == np.where(mapped.classes == NO_DATA, 0, mapped.classes)).all()
    for key in ("low", "high"):
        assert columns["area_m2"][columns["density"] == key].sum() == pytest.approx(
            summary[f"{key}_m2"], 1e-5
        )
    return shapes


@pytest.mark.parametrize(("seed", "patch"), [(0, 3), (1, 6), (2, 2)])
def test_each_patch_of_debris_is_one_valid_polygon_across_blocks(tmp_path, monkeypatch, seed, patch):
    monkeypatch.setattr(geopackage, "BATCH_VERTICES", 1000)
    classes = patches(seed, patch=patch)
    classes[40:80, 40 * seed : 40 * seed + 40] = NO_DATA
    mapped = Mapped(tmp_path, classes)
    summary = mapped.write()
    shapes = assert_polygons_match(mapped, summary)
    assert len(shapes) == summary["polygons"] == sum(ndimage.label(classes == value)[1] for value in (1, 2))


def test_a_polygon_that_spans_the_survey_is_cut_to_a_bounded_size(tmp_path, monkeypatch):
    monkeypatch.setattr(polygons, "MAX_JOINED_VERTICES", 200)
    classes = np.ones((120, 120), np.uint8)
    classes[2::8, 2::8] = 0
    mapped = Mapped(tmp_path, classes)
    shapes = assert_polygons_match(mapped, mapped.write())
    assert 1 < len(shapes) < 9
    assert shapely.get_num_coordinates(shapes).max() < 600


@pytest.mark.parametrize(("epsg", "east"), [(32616, 500_000), (32616, 1_100_000), (32755, 200_000)])
def test_areas_are_true_on_the_ground(tmp_path, epsg, east):
    classes = np.zeros((80, 80), np.uint8)
    classes[10:70, 5:60], classes[70:, :] = 2, 1
    mapped = Mapped(tmp_path, classes, epsg=epsg, corner=(east, 3_312_000))
    summary = mapped.write()
    for key, pixels in {"mapped": (0, 0, 80, 80), "high": (5, 10, 60, 70), "low": (0, 70, 80, 80)}.items():
        assert summary[f"{key}_m2"] == pytest.approx(geodesic_m2(mapped.box(*pixels), epsg), 1e-5)
    assert summary["mapped_m2"] != pytest.approx(120**2, 1e-4)
    assert json.loads((mapped.out / "summary.json").read_text()) == summary


def test_the_grid_lies_on_multiples_of_50_m_whatever_the_blocks(tmp_path):
    mapped = Mapped(tmp_path, patches(3), corner=(660_060, 3_312_060))
    summary = mapped.write()
    squares, columns = mapped.layer("grid")
    assert (shapely.bounds(squares) % 50 == 0).all()
    assert len(set(squares)) == len(squares)
    cell_of = rasterize(
        zip(squares, range(len(squares)), strict=True), (120, 120), transform=mapped.transform
    )
    each = summary["mapped_m2"] / (mapped.classes != NO_DATA).sum()
    for key, chosen in {"low": mapped.classes == 1, "mapped": mapped.classes != NO_DATA}.items():
        assert columns[f"{key}_m2"] == pytest.approx(np.bincount(cell_of[chosen]) * each, abs=0.02)
    assert columns["debris_share"] == pytest.approx(columns["debris_m2"] / columns["mapped_m2"], abs=0.01)


def test_another_gdal_finds_the_layers_in_place_even_with_no_debris(tmp_path):
    mapped = Mapped(tmp_path / "help! (ça va?)", np.zeros((40, 40), np.uint8))
    assert mapped.write()["worst_areas"] == []
    told = subprocess.run(
        [find_program("ogrinfo", "gdal-bin"), "-so", "-al", "debris.gpkg"],
        cwd=mapped.out,
        capture_output=True,
        text=True,
    )
    assert told.stderr == ""
    assert re.findall(r"Layer name: (\w+)\n.*\nFeature Count: (\d+)", told.stdout) == [
        ("debris", "0"),
        ("grid", "4"),
        ("layer_styles", "2"),
    ]
    assert "Extent: (660000.000000, 3311900.000000) - (660100.000000, 3312000.000000)" in told.stdout
    assert told.stdout.count('ID["EPSG",32616]') == 2
    assert "No debris was found" in (mapped.out / "report.html").read_text(encoding="utf-8")


def test_the_worst_areas_are_apart_and_in_order(tmp_path):
    classes = np.zeros((40, 200), np.uint8)
    classes[:10, :10], classes[:9, 10:20], classes[10:13, 150:155] = 2, 1, 1
    worst = Mapped(tmp_path, classes, meters=5).write()["worst_areas"]
    assert [(area["east"], area["north"]) for area in worst] == [(660_025, 3_311_975), (660_775, 3_311_925)]
    assert [round(area["debris_share"], 2) for area in worst] == [1, 0.15]
    back = pyproj.Transformer.from_crs(4326, 32616).transform(worst[0]["latitude"], worst[0]["longitude"])
    assert back == pytest.approx((660_025, 3_311_975), abs=0.2)


def test_the_cells_with_the_most_piles_lead_even_side_by_side_among_fuller_ones(tmp_path):
    classes = np.ones((40, 200), np.uint8)
    classes[10:20, :80] = 0
    for cell in range(8):
        classes[10 : 11 + cell, 10 * cell : 10 * cell + 10] = 2
    worst = Mapped(tmp_path, classes, meters=5).write()["worst_areas"]
    assert [round(area["high_m2"], -1) for area in worst] == [2000, 1750, 1500, 1250, 1000, 750, 0, 0, 0]
    assert all(area["debris_share"] == 1 for area in worst[6:])
    assert min(pdist([(area["east"], area["north"]) for area in worst[6:]])) >= 150


def test_no_sliver_is_listed_and_every_pin_lies_on_the_imagery(tmp_path):
    classes = np.full((80, 400), NO_DATA, np.uint8)
    classes[:30, :70], classes[:8, :20], classes[2:4, 390] = 0, 2, 2
    mapped = Mapped(tmp_path, classes, meters=0.5)
    (area,) = mapped.write()["worst_areas"]
    column, row = ~mapped.transform @ (area["east"], area["north"])
    assert (int(row), int(column)) == (7, 19)


def test_the_files_carry_a_style_for_each_class(tmp_path):
    mapped = Mapped(tmp_path, patches(5, 42, 42))
    mapped.write()
    _, styles = mapped.layer("layer_styles")
    assert list(styles["f_table_name"][styles["useAsDefault"]]) == ["debris", "grid"]
    renderer = ElementTree.fromstring(styles["styleQML"][0]).find("renderer-v2")
    values = {row.get("value") for row in renderer.iter("category")}
    assert values == set(mapped.layer("debris")[1][renderer.get("attr")])
    assert len({option.get("value") for option in renderer.iterfind(".//Option[@name='color']")}) == 2

    leave_raster_style(tmp_path)
    entries = ElementTree.parse(tmp_path / "debris.qml").iter("paletteEntry")
    assert [(entry.get("value"), entry.get("color")) for entry in entries] == [
        ("1", "#ffdd00"),
        ("2", "#c800c8"),
    ]
    (tmp_path / "debris.qml").write_text("a user's own")
    leave_raster_style(tmp_path)
    assert (tmp_path / "debris.qml").read_text() == "a user's own"


def marks_of(mapped):
    overview = json.loads((mapped.out / ".overview.json").read_text())
    picture = Image.open(io.BytesIO(base64.b64decode(overview["marks"].partition(",")[2])))
    rows, columns = np.nonzero(np.array(picture))
    west, south, east, north = overview["bounds"]
    return west + columns / picture.width * (east - west), north - rows / picture.height * (north - south)


@pytest.mark.parametrize(("meters", "within"), [(1, 1), (50, 100)])
def test_one_pixel_of_debris_shows_in_its_place_at_any_size_of_survey(tmp_path, meters, within):
    classes = np.zeros((80, 200), np.uint8)
    classes[21, 133] = 1
    mapped = Mapped(tmp_path, classes, meters=meters)
    mapped.write()
    eastings, northings = marks_of(mapped)
    east, north = mapped.transform @ (133.5, 21.5)
    assert len(eastings) >= 36
    assert max(abs(eastings - east).max(), abs(northings - north).max()) <= within


def test_the_report_stands_alone_is_bounded_and_keeps_text_as_text(tmp_path):
    markup = '<script src="x"></script>{{ 7 * 7 }}'
    facts = replace(
        FACTS,
        title=markup,
        model=markup,
        sources=[f"{number}\udcff{markup}" for number in range(5000)],
        failures=[markup],
        notes=[markup],
        scores=ModelScores("val", 170, 0.617, None, 0.5, 0.004),
        labelled_m2=2500,
    )
    mapped = Mapped(tmp_path, patches(4))
    mapped.write(facts=facts)
    page = (mapped.out / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script src=&#34;x&#34;&gt;&lt;/script&gt;{{ 7 * 7 }}" in page
    assert {address[:5] for address in re.findall(r'(?:src|href)="([^"]*)"', page)} == {"data:", "#area"}
    for words in (
        "0.62",
        "not scored",
        "170 validation",
        "People labelled 2,500 m²",
        "incomplete",
        "4,970 more",
    ):
        assert words in page
    assert len(page) < 500_000
