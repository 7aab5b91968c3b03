"""Files of different moments are never merged unasked, and those of one survey are."""

import datetime
import pickle
from itertools import product

import numpy as np
import pytest
import rasterio
from rasterio.enums import Resampling

from imagery.ingest import Grid, SeveralMoments, check_one_moment, comparing, grid_for, locate, open_sources
from imagery.scene import generate_scene
from tests.imagery.range_server import serving
from tests.imagery.rasters import bbox_of, flat, ingest, north_up, texture, write_raster
from tests.real_data import real_data


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    """200 x 300 m at 0.5 m, after the storm."""
    path = tmp_path_factory.mktemp("town") / "scene.tif"
    generate_scene(path, columns=8, rows=6, meters_per_pixel=0.5)
    with rasterio.open(path) as file:
        return file.read((1, 2, 3))[:, 100:500, 100:700].clip(30)


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    """So that these small files are compared as large ones are."""
    monkeypatch.setattr(comparing, "MOST_CELLS", 100)


def changed(values, south=100, east=100, meters=20):
    values = values.copy()
    patch = values[:, 2 * south : 2 * (south + meters), 2 * east : 2 * (east + meters)]
    patch[:] = np.reshape((40, 130, 40), (3, 1, 1))
    return values


@pytest.fixture
def put(tmp_path):
    def write(name, values, east=(0, 300), step=1, **options):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        part = values[:, step // 2 :: step, 2 * east[0] + step // 2 : 2 * east[1] : step]
        return write_raster(tmp_path / name, part, north_up(step / 2, east[0]), **options)

    return write


def question(*paths, earlier=(), command="ingest", date=None, **options):
    sources, problems = open_sources(paths, date=date)
    assert not problems
    try:
        check_one_moment(grid_for(sources[0], 50), sources, earlier, command=command, **options)
    except SeveralMoments as error:
        return error
    return None


def groups(error):
    return [[source.path.stem for source in moment.sources] for moment in error.moments]


def test_dated_folders_around_a_storm_ask_with_the_commands_own_choices(put, town, tmp_path):
    put("2022-09-27/a.tif", changed(town))
    put("2022-09-29/b.tif", town, (0, 150))
    put("2022-09-29/c.tif", town, (150, 300))
    error = pickle.loads(pickle.dumps(question(tmp_path)))
    assert groups(error) == [["a"], ["b", "c"]]
    assert list(map(str, error.dates)) == ["2022-09-27", "2022-09-29"]
    flags = ("--date", "--flight", "--before", "--one-flight")
    assert all(words in str(error) for words in (*flags, "2022-09-27", "2022-09-29", "a.tif"))
    assert [flag for flag in flags if flag in str(question(tmp_path, command="map"))] == [flags[0], flags[3]]
    assert question(tmp_path, date=error.dates[1]) is None


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("before", "after"),
        ("before", "20220930"),
        ("20220929", "20220930"),
        ("delivered-2022-10-05/before", "delivered-2022-10-05/after"),
    ],
)
def test_where_dates_cannot_tell_the_pictures_do(put, town, before, after):
    old, new = put(f"{before}.tif", changed(town, 40, 90)), put(f"{after}.tif", town, step=2)
    assert sorted(groups(question(old, new))) == sorted([[old.stem], [new.stem]])
    assert question(put(f"{before}.tif", town), new) is None


def test_a_given_date_does_not_make_two_pictures_one(put, town):
    paths = put("before.tif", changed(town)), put("after.tif", town)
    error = question(*paths, date=datetime.date(2022, 9, 30), command="map")
    assert "pictures differ" in str(error) and "--date" not in str(error)


def test_the_time_of_saving_parts_no_copy_and_joins_no_two_flights(put, town):
    def saved(name, values, day):
        return put(name, values, tags={"TIFFTAG_DATETIME": f"2022:10:{day} 09:00:00"})

    first = saved("a.tif", town, 10)
    assert question(first, saved("copy.tif", town, 25)) is None
    assert question(first, saved("before.tif", changed(town), 10))
    assert len(question(first, saved("before.tif", changed(town), 25)).dates) == 2


def test_copies_and_neighbours_ask_nothing(put, town, tmp_path):
    original = put("original.tif", town)
    put("jpeg.tif", town, compress="jpeg", jpeg_quality=40)
    put("coarse.tif", town, step=5)
    put("darker.tif", (town * 0.7).astype(np.uint8))
    put("deep.tif", town.astype(np.uint16) * 8)
    write_raster(tmp_path / "shifted.tif", town, north_up(0.5, 1.5, -1))
    write_raster(tmp_path / "2019-01-01.tif", texture(400, 100), north_up(0.5, 301.5))
    collared = town.copy()
    collared[:, np.tri(400, 600, -100, bool)] = 0
    put("collared.tif", collared, compress="jpeg")
    with rasterio.open(original) as file:
        averaged = file.read(out_shape=(100, 150), resampling=Resampling.average)
    write_raster(tmp_path / "averaged.tif", averaged, north_up(2))
    assert question(tmp_path) is None


@pytest.mark.parametrize("name", ["{}aC0815700w262730n.tif", "{}/ortho.tif"])
@pytest.mark.parametrize("mosaic", ["mosaic.tif", "20220930_mosaic.tif"])
def test_a_survey_of_several_days_with_its_mosaic_asks_nothing(put, town, tmp_path, name, mosaic):
    """A heap in a shared strip was cleared overnight."""
    put(name.format(20220929), changed(town, 100, 90), (0, 110))
    put(name.format(20220930), (town * 0.85).astype(np.uint8), (90, 210))
    put(name.format(20221001), town, (190, 300))
    put(mosaic, town, step=4)
    assert question(tmp_path) is None
    put("stray.tif", changed(town, 100, 30), (0, 80))
    assert ["stray"] in [[stem for stem in group if stem != "mosaic"] for group in groups(question(tmp_path))]


def test_a_survey_may_pause_or_repeat_ground_but_not_span_a_storm(put, town):
    first = put("20220929aC0815700w262730n.tif", changed(town), (0, 160))
    assert question(first, put("20220930aC0815700w262730n.tif", town)) is None
    assert question(first, put("20221001aC0815700w262730n.tif", town))
    assert question(first, put("20221003.tif", town, (150, 300))) is None
    assert question(first, put("20230301.tif", town, (150, 300)))


@pytest.mark.parametrize(
    ("one", "other", "asks"),
    [
        (flat(100, 100, 100), flat(100, 100, 110), False),
        (flat(100, 100, 100), flat(100, 100, 200), True),
        (texture(100, 100, 1), texture(100, 100, 2), True),
    ],
)
def test_featureless_ground(put, one, other, asks):
    assert bool(question(put("one.tif", one), put("other.tif", other))) == asks


def test_only_the_area_asked_for_counts(put, town):
    paths = put("20220101.tif", town, (0, 100)), put("20220930.tif", changed(town))
    assert question(*paths, bbox=bbox_of((200, 290), (0, 50))) is None
    assert question(*paths, bbox=bbox_of((20, 25), (0, 5)))


def test_new_files_are_checked_against_earlier_ones_or_their_tiles(put, town):
    path = put("storm.tif", town)
    earlier, _ = open_sources([path])
    tiles = {cell: tile.picture for cell, tile in ingest(path).items()}
    before, copy = put("before.tif", changed(town)), put("copy.tif", town, compress="jpeg")
    assert question(path, earlier=earlier) is None
    assert [moment.earlier for moment in question(before, earlier=earlier).moments] == [True, False]
    path.unlink()
    assert groups(question(before, earlier=earlier, stored=tiles.get)) == [["storm"], ["before"]]
    assert question(copy, earlier=earlier, stored=tiles.get) is None


def test_among_many_sheets_few_are_read_and_a_stray_is_met(tmp_path, town, monkeypatch):
    for row, column in product(range(5), range(8)):
        sheet = town[:, 70 * row :, 70 * column :][:, :90, :90]
        write_raster(tmp_path / f"{row}-{column}.tif", sheet, north_up(0.5, 35 * column, 35 * row))
    opened, reader = [], comparing.SourceReader
    monkeypatch.setattr(comparing, "MOST_PAIRS", 4)
    monkeypatch.setattr(
        comparing, "SourceReader", lambda one, **how: opened.append(one) or reader(one, **how)
    )
    assert question(tmp_path) is None and len(opened) == 8
    write_raster(tmp_path / "old.tif", changed(town, 10, 10)[:, :80, :80], north_up(0.5))
    assert ["old"] in groups(question(tmp_path)) and len(opened) == 16


def test_a_small_edit_is_found_anywhere_in_a_copy_far_larger_than_the_sample(put, town, monkeypatch):
    monkeypatch.setattr(comparing, "MOST_CELLS", 1)
    monkeypatch.setattr(comparing, "SQUARES_AT_ONCE", 1)
    paths = [put("original.tif", town), put("copy.tif", town, compress="jpeg")]
    assert question(*paths) is None
    for south, east in ((4, 4), (180, 280)):
        assert question(*paths, put("edited.tif", changed(town, south, east, 15)))


def test_of_urls_that_differ_only_a_sample_is_fetched(tmp_path, monkeypatch):
    for seed in (1, 2):
        write_raster(tmp_path / f"{seed}.tif", texture(1500, 1500, seed), north_up(0.5), tiled=True)
    monkeypatch.setattr(comparing, "MOST_REMOTE_CELLS", 2)
    with serving(tmp_path) as server:
        sources, _ = open_sources([locate(server.url(f"{seed}.tif")) for seed in (1, 2)])
        before = server.bytes_sent
        with pytest.raises(SeveralMoments):
            check_one_moment(Grid(32616, 50), sources, command="map")
        assert server.bytes_sent - before < sources[0].size_bytes / 2


def test_of_urls_all_the_ground_is_compared_from_their_overviews(tmp_path, town, monkeypatch):
    monkeypatch.setattr(comparing, "MOST_REMOTE_CELLS", 1)
    for name, values in (("one", town), ("other", changed(town, 4, 4))):
        fine = values.repeat(3, 1).repeat(3, 2)
        write_raster(
            tmp_path / f"{name}.tif", fine, north_up(1 / 6), driver="COG", compress="none", blocksize=128
        )
    with serving(tmp_path) as server:
        sources, _ = open_sources([locate(server.url(f"{name}.tif")) for name in ("one", "other")])
        before = server.bytes_sent
        with pytest.raises(SeveralMoments):
            check_one_moment(Grid(32616, 50), sources, command="map")
        assert server.bytes_sent - before < sources[0].size_bytes / 2


def test_joplin_before_and_after():
    after, before = real_data("joplin"), real_data("joplin-before")
    assert question(after) is None and question(before) is None
    folders = [{one.path.parent for one in moment.sources} for moment in question(after, before).moments]
    assert sorted(folders, key=str) == sorted([{after}, {before}], key=str)
