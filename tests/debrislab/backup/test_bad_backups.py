import hashlib
import json
import random
import sqlite3
import zipfile
from contextlib import closing

import pytest

from consensus.errors import DebrislabError
from debrislab.backup import layout, restoring
from debrislab.backup.reading import open_backup
from debrislab.backup.restoring import restore_backup
from tests.debrislab.backup.worked import files_of

WEIGHTS = "models/one/decoder.safetensors"


@pytest.fixture
def content(backup):
    with zipfile.ZipFile(backup) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def refusal(tmp_path):
    """Restores files, given by name, or raw bytes. Gives the message, having seen that nothing was made."""

    def refusal(content, *, signed=False, packing=zipfile.ZIP_STORED):
        file = tmp_path / "bad.zip"
        if isinstance(content, bytes):
            file.write_bytes(content)
        else:
            with zipfile.ZipFile(file, "w", packing) as archive:
                for name, data in (with_right_hash(content) if signed else content).items():
                    archive.writestr(name, data)
        before = set(tmp_path.rglob("*"))
        with pytest.raises(DebrislabError) as refused:
            restore_backup(file, tmp_path / "project")
        assert set(tmp_path.rglob("*")) == before
        return str(refused.value)

    return refusal


def with_right_hash(content):
    total = layout.ContentHash()
    for name in content.keys() - {"backup.json"}:
        total.add(name, hashlib.sha256(content[name]).digest())
    return content | {"backup.json": json.dumps(json.loads(content["backup.json"]) | {"sha256": total.hex()})}


def with_rows_changed(content, folder, statement):
    (folder / "rows").write_bytes(content["database.sqlite"])
    with closing(sqlite3.connect(folder / "rows", isolation_level=None)) as connection:
        connection.execute(statement)
    return content | {"database.sqlite": (folder / "rows").read_bytes()}


def test_damage_is_refused(backup, content, refusal):
    whole = backup.read_bytes()
    assert "cut short" in refusal(whole[:-100]) and "cut short" in refusal(b"")
    at = whole.rindex(WEIGHTS.encode() * 2) + len(WEIGHTS)
    assert f"'{WEIGHTS}' is not as it was written" in refusal(whole[:at] + b"M" + whole[at + 1 :])
    for changed in (
        content | {WEIGHTS: b"other"},
        content | {"models/more": b""},
        {name: data for name, data in content.items() if name != WEIGHTS},
    ):
        assert "changed, added or removed" in refusal(changed)
    assert "no backup.json" in refusal({"tiles.csv": b"a dataset"})
    assert "backup.json can't be read" in refusal(content | {"backup.json": b"[" * 100_000})
    assert "share the path" in refusal(content | {f"{WEIGHTS}/inside": b""})


@pytest.mark.parametrize("statement", ["DROP TABLE annotations", "DELETE FROM project", None])
def test_a_database_that_is_no_project_is_refused(content, refusal, tmp_path, statement):
    no_database = content | {"database.sqlite": b"text" * 100}
    changed = with_rows_changed(content, tmp_path, statement) if statement else no_database
    assert "its database can't be read" in refusal(changed, signed=True)


def test_a_newer_backup_is_refused(content, refusal, tmp_path):
    for newer in (
        with_right_hash(content | {"debrislab.toml": b"format_version = 99"}),
        with_right_hash(with_rows_changed(content, tmp_path, "UPDATE alembic_version SET version_num = '9'")),
        content | {"backup.json": b'{"format_version": 2}', "a new kind of file": b""},
    ):
        assert "newer debrislab" in refusal(newer)


def test_nothing_is_written_outside_the_projects_own_folders(content, refusal, tmp_path):
    outside = ("../x", "tiles/../../x", "tiles\\..\\..\\x", "tiles/.. /x", str(tmp_path / "x"), "C:/x")
    for name in (*outside, "database.toml", "debrislab.sqlite", "jobs/1.log"):
        assert "has no place in a project" in refusal(content | {name: b"x"}, signed=True)


def test_limits_are_held_before_unpacking(content, refusal, monkeypatch):
    monkeypatch.setattr("debrislab.backup.reading.Backup.unpack", None)
    assert "packed in a way" in refusal({"backup.json": b"{}"}, packing=zipfile.ZIP_BZIP2)
    assert "above 1 MB" in refusal(content | {"debrislab.toml": b" " * 2**21})
    for limit, value in (("MAX_FILES", 5), ("MAX_BYTES", 10_000), ("MAX_LISTING_BYTES", 500)):
        with monkeypatch.context() as patch:
            patch.setattr(layout, limit, value)
            assert "holds more than a backup can" in refusal(content)


def test_any_damage_to_the_list_of_files_is_refused_or_harmless(backup, content, tmp_path):
    whole, rng = backup.read_bytes(), random.Random(0)
    listing = whole.index(b"PK\x01\x02", whole.index(b"backup.json"))
    refused = 0
    for trial in range(60):
        damaged = bytearray(whole)
        damaged[rng.randrange(listing, len(whole))] ^= 1 << rng.randrange(8)
        (tmp_path / "b.zip").write_bytes(damaged)
        try:
            with open_backup(tmp_path / "b.zip") as opened:
                opened.unpack(tmp_path / str(trial), lambda *_: None)
        except DebrislabError:
            refused += 1
        else:
            assert files_of(tmp_path / str(trial)) | {"backup.json": content["backup.json"]} == content
    assert refused > 20


def test_an_existing_project_is_never_replaced(backup, project):
    before = files_of(project.folder)
    with pytest.raises(DebrislabError, match="already exists"):
        restore_backup(backup, project.folder)
    assert files_of(project.folder) == before


def test_a_late_failure_leaves_postgres_empty(backup, postgres, tmp_path, monkeypatch):
    url = postgres.new_url()

    def fail(*_):
        assert "tiles" in postgres.tables(url.secret.database)
        raise OSError("No space left on device")

    monkeypatch.setattr(restoring, "write_link", fail)
    with pytest.raises(OSError, match="No space"):
        restore_backup(backup, tmp_path / "project", url)
    assert not postgres.tables(url.secret.database) and not any(tmp_path.iterdir())
