"""When a file was flown."""

import datetime
from pathlib import Path

import pytest

from consensus.errors import DebrislabError
from debrislab.project.uploads import new_batch
from imagery.ingest import Source, locate, open_source, open_sources, parse_date
from imagery.ingest.dates import date_in_name, find_date
from tests.imagery.rasters import flat, north_up, write_raster

DAY = datetime.date(2022, 9, 30)


@pytest.mark.parametrize(
    "name",
    """20220930aC0815700w262730n 20220930a_RGB ian_2022-09-30_ortho 2022_09_30 2022.09.30 2022-9-30
    ortho20220930 2022-09-30T16:12:34Z 20220930_161234_24_2481_3B_Visual DJI_20220930161234_0001_D
    S2A_MSIL2A_20220930T160511_N0400 22SEP30161234-S2AS-014999999010_01_P001 30Sep2022 30th_September_2022
    Sept-30-2022 2022-Sep-30 09-30-2022 30.09.2022 9_30_2022 m_2608133_ne_17_060_20220930_20230117
    031331133012_2022-09-30 20220930-nw""".split(),  # noqa: SIM905
)
def test_names_that_hold_a_date(name):
    assert date_in_name(name) == DAY


@pytest.mark.parametrize(
    "name",
    """C0853900w361030n sep30C0815700w262730n tile_32524-6161 tile_20121103 tile_2012_1103 201211031201
    031331133012 10300100DB06A700-visual 104001002012110A e20121103_n4100000 650000_20121103n x20121103
    17_20121_10 -81.20121103_26.4 20121103.5 03-04-2022 20221301 20220231 19000101 29990101 2022-09
    120220930 DJI_0001 dismay-3-2022 17RMK200100""".split(),  # noqa: SIM905
)
def test_names_that_hold_none(name):
    assert date_in_name(name) is None


def test_the_surest_date_counts():
    saved, shot = {"TIFFTAG_DATETIME": "2023:01:05 10:00:00"}, {"Acquisition_Date": "2022-09-28T15:00:00Z"}

    def found(path, tags, listed=None):
        date, by = find_date(Path("/", path), tags, listed)
        return date and date.day, by

    assert found("2022-09-26/20220927.tif", saved | shot, DAY) == (30, "catalogue")
    assert found("2022-09-26/20220927.tif", saved | shot) == (28, "tag")
    assert found("2022-09-26/20220927.tif", saved) == (27, "name")
    assert found("2022-10-09/2022-09-26/odm_orthophoto/a.tif", saved) == (26, "folder")
    assert found("2022/09/26/rgb/a.tif", saved) == (26, "folder")
    assert found("2022-09-26/far/above/the/file/a.tif", saved) == (5, "save-time")
    assert found("a.tif", saved | {"TIFFTAG_SOFTWARE": "Adobe Photoshop 24"}) == (None, None)
    for unset in ("0000:00:00 00:00:00", "1970:01:01 00:00:00", "    :  :  "):
        assert found("a.jpg", {"EXIF_DateTimeOriginal": unset}) == (None, None)
    assert find_date(locate("https://example.org/17/0313/2022-09-30/a.tif?se=2024-01-01"), {})[0] == DAY


def test_neither_an_upload_nor_a_project_dates_its_files(tmp_path):
    project = tmp_path / "ian-2022-09-28"
    project.mkdir()
    (project / "debrislab.toml").touch()
    for folder in ("imagery", f"uploads/{new_batch()}"):
        assert find_date(project / folder / "a.tif", {}) == (None, None)
        assert find_date(project / folder / "2022-09-30/a.tif", {}) == (DAY, "folder")


def test_a_date_takes_its_files_and_the_undated(tmp_path):
    for east, name in enumerate(("20220927", "20220930", "plain")):
        write_raster(tmp_path / f"{name}.tif", flat(50, 50, 99), north_up(east=50 * east))
    notes = []
    sources, problems = open_sources([tmp_path], date=DAY, note=notes.append)
    assert [(one.path.stem, one.date) for one in sources] == [("20220930", DAY), ("plain", DAY)]
    assert not problems and "20220927.tif" in notes[0]
    with pytest.raises(DebrislabError, match=r"No file is of 2022-09-30.* 2022-09-27"):
        open_sources([tmp_path / "20220927.tif"], date=DAY)


def test_a_typed_date():
    for given in (" 2022-09-30", "20220930", "2022/09/30", DAY, datetime.datetime(2022, 9, 30, 8)):
        assert parse_date(given) == DAY
    for given in ("", "09/10/2022", "2022-02-30", "yesterday"):
        with pytest.raises(DebrislabError, match="--date"):
            parse_date(given)


@pytest.mark.parametrize(
    ("name", "tagged"), [("20220930.tif", None), ("a.tif", 1664540000.0), ("a.tif", None)]
)
def test_a_record_of_format_1_is_dated_anew_and_keeps_its_place_in_ties(tmp_path, name, tagged):
    source = open_source(write_raster(tmp_path / name, flat(20, 20, 99)))
    record = source.to_record() | {"date": tagged, "taken": tagged or 1.7e9}
    del record["dated_by"]
    loaded = Source.from_record(source.path, record)
    assert loaded.date == (DAY if tagged else source.date) and loaded.is_copy_of(source)
    assert Source.from_record(source.path, loaded.to_record()) == loaded
    lost_then = Source.from_record(source.path, record | {"taken": record["taken"] - 1})
    assert loaded.priority < lost_then.priority
