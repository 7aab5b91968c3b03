"""With a further revision, written for these tests."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import inspect, text

from consensus.errors import DebrislabError
from db.schema import revisions, tallies
from debrislab.backup.restoring import restore_backup
from debrislab.backup.shelf import shelved_backups
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_status
from tests.debrislab.backup.worked import files_of, rows_of
from tests.projects import add_person, answer_tile, box, make_project

REVISION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", {previous!r}


def upgrade():
    # Other tables refer to this one, and SQLite has to drop it and rename a copy.
    with op.batch_alter_table("users", table_kwargs=dict(sqlite_autoincrement=True)) as users:
        users.add_column(sa.Column("nickname", sa.String()))
        users.alter_column("name", nullable=True)
    op.execute("UPDATE users SET nickname = name")
    {last_line}
"""


@pytest.fixture
def old(tmp_path, engine):
    project = make_project(tmp_path / "old", tiles=1)
    answer_tile(project, 1, {add_person(project, "Ann"): box()})
    return project


@pytest.fixture
def release(tmp_path, monkeypatch):
    def release(last_line=""):
        source = REVISION.format(previous=revisions.revisions()[-1], last_line=last_line)
        migrations = shutil.copytree(revisions.MIGRATIONS, tmp_path / "migrations")
        (migrations / "versions" / "9000_nicknames.py").write_text(source)
        monkeypatch.setattr(revisions, "MIGRATIONS", migrations)

    return release


def nicknames(project):
    with project.store.read() as session:
        has_them = "nickname" in {
            column["name"] for column in inspect(session.connection()).get_columns("users")
        }
        return session.scalars(text("SELECT nickname FROM users")).all() if has_them else None


def test_a_backup_precedes_a_migration(old, release, tmp_path, monkeypatch):
    before, released = rows_of(old), revisions.MIGRATIONS
    release()
    new = OpenProject(old.folder)
    assert nicknames(new) == ["Ann"] and rows_of(new) == before
    (backup,) = shelved_backups(OpenProject(old.folder).folder)
    restore_backup(backup.path, tmp_path / "by the new version")
    assert nicknames(OpenProject(tmp_path / "by the new version")) == ["Ann"]

    monkeypatch.setattr(revisions, "MIGRATIONS", released)
    with pytest.raises(DebrislabError, match="newer debrislab"):
        OpenProject(old.folder)
    restore_backup(backup.path, tmp_path / "by the old version")
    assert rows_of(OpenProject(tmp_path / "by the old version")) == before


def test_the_newest_tallies_never_meet_an_older_schema(old, release, tmp_path, monkeypatch):
    release('op.add_column("tiles", sa.Column("weight", sa.Integer(), server_default="1"))')
    by_kind, by_square = tallies._TALLIES
    weighed = replace(by_kind, reads=(*by_kind.reads, "weight"), condition="weight > 0")
    monkeypatch.setattr(tallies, "_TALLIES", (weighed, by_square))
    (backup,) = shelved_backups(OpenProject(old.folder).folder)
    restore_backup(backup.path, tmp_path / "restored")
    for project in (OpenProject(old.folder), OpenProject(tmp_path / "restored")):
        answer_tile(project, 1, {add_person(project, name): box() for name in ("Ben", "Cy")})
        assert project_status(project).count(state="complete") == project_status(project).count() == 1


@pytest.mark.parametrize("last_line", ["raise KeyError('a fault')", "op.execute('DELETE FROM users')"])
def test_a_failed_migration_leaves_the_project_as_it_was(old, release, last_line):
    before = rows_of(old)
    release(last_line)
    with pytest.raises(DebrislabError, match=r"could not be upgraded.*as it was"):
        OpenProject(old.folder)
    assert nicknames(old) is None and rows_of(old) == before
    assert not any((old.folder / "backups").iterdir())


def test_there_is_no_migration_without_its_backup(project, release):
    (project.folder / "backups").write_text("in the way")
    release()
    with pytest.raises(DebrislabError, match="An upgrade needs that backup"):
        OpenProject(project.folder)
    assert nicknames(project) is None


@pytest.mark.parametrize("newer", ["database", "settings"])
def test_a_newer_project_is_refused_untouched(project, newer):
    project.store.close()
    if newer == "settings":
        (project.folder / "debrislab.toml").write_text("format_version = 99\n[future]\nsetting = 1\n")
    else:
        with closing(
            sqlite3.connect(project.folder / "debrislab.sqlite", isolation_level=None)
        ) as connection:
            connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = files_of(project.folder)
    with pytest.raises(DebrislabError, match="newer debrislab"):
        OpenProject(project.folder)
    assert files_of(project.folder) == before


def test_a_file_that_is_no_database_is_named(project):
    project.store.close()
    (project.folder / "debrislab.sqlite").write_text("not a database" * 100)
    with pytest.raises(DebrislabError, match=r"debrislab\.sqlite is damaged.*restore"):
        OpenProject(project.folder)
