import os

import pytest
from rasterio.crs import CRS

from consensus.errors import DebrislabError
from imagery.files.atomic import partial_path, remove_abandoned, whole_folder
from imagery.files.crs import parse_crs
from imagery.files.geojson import crs_of
from imagery.files.process_marks import process_mark
from imagery.files.versions import parse_versioned

NO_SUCH_PROCESS = 999_999_999


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, {"live", "elsewhere", "idle elsewhere", "a user's"}),
        ({"after_seconds": 60}, {"live", "elsewhere", "a user's"}),
        ({"after_seconds": 0}, {"a user's"}),
    ],
)
def test_half_written_files_go_once_their_writer_has(tmp_path, options, kept):
    paths = {
        "killed": tmp_path / f".{process_mark(NO_SUCH_PROCESS)}.a.partial",
        "live": partial_path(tmp_path / "a"),
        "elsewhere": tmp_path / ".other-1.a.partial",
        "idle elsewhere": tmp_path / ".other-2.a.partial",
        "a user's": tmp_path / "notes.partial",
    }
    (paths["killed"] / "inner").mkdir(parents=True)
    for path in paths.values():
        path.touch()
    os.utime(paths["idle elsewhere"], (0, 0))
    os.utime(paths["elsewhere"], (2**32, 2**32))
    remove_abandoned(tmp_path, **options)
    assert {name for name, path in paths.items() if path.exists()} == kept


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_versioned_file_is_read_however_an_editor_saved_it(encoding):
    content = '{"format_version": 2, "by": "María"}'.encode(encoding)
    assert parse_versioned(content, 2, "It")["by"] == "María"
    with pytest.raises(DebrislabError, match="format 2, and this one reads up to 1"):
        parse_versioned(content, 1, "It")


@pytest.mark.parametrize("content", [b"", b"{}", b"[]", b'{"format_version": "1"}', b"[" * 9999], ids=len)
def test_what_names_no_version_is_damaged(content):
    with pytest.raises(ValueError):
        parse_versioned(content, 1, "It")


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("EPSG:2238", "EPSG:2238"),
        ("esri:102003", "ESRI:102003"),
        ("urn:ogc:def:crs:EPSG:6.6:26915", "EPSG:26915"),
        ("http://www.opengis.net/def/crs/EPSG/0/3857", "EPSG:3857"),
        ("urn:ogc:def:crs:OGC:1.3:CRS84", "EPSG:4326"),
        ("urn:ogc:def:crs:OGC:1.3:CRS83", "OGC:CRS83"),
    ],
)
def test_a_code_means_the_same_in_an_option_and_a_geojson(name, code):
    assert crs_of({"crs": {"type": "name", "properties": {"name": name}}}) == code
    assert parse_crs(name) == CRS.from_user_input(code)


@pytest.mark.parametrize("name", ["EPSG:999999", "EPSG:5703", "ESRI:CRS99", "+init=some-file:1", "utm.prj"])
def test_what_is_no_place_on_earth_is_no_crs(name, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "utm.prj").write_text(CRS.from_epsg(32616).to_wkt())
    assert crs_of({"crs": {"type": "name", "properties": {"name": name}}}) is None
    with pytest.raises(DebrislabError, match="not a map coordinate system"):
        parse_crs(name)
    assert capfd.readouterr() == ("", "")


def test_a_folder_s_files_are_on_the_disk_before_it_takes_its_name(tmp_path, monkeypatch):
    target, synced = tmp_path / "dataset", {}
    monkeypatch.setattr(os, "fsync", lambda file: synced.update({os.fstat(file).st_ino: target.exists()}))
    with whole_folder(target) as folder:
        (folder / "masks").mkdir()
        for name in ("tiles.csv", "masks/a.png"):
            (folder / name).write_text(name)
    assert synced == {(target / name).stat().st_ino: False for name in ("tiles.csv", "masks/a.png")}
