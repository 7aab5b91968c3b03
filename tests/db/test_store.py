import sqlite3

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from consensus.errors import DebrislabError
from db.store import Store
from db.tables import Base, Round, Token


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "odd ?#% name.sqlite")


def test_the_migrations_give_the_tables(store):
    with store.read() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []


def test_commits_are_synced_to_a_write_ahead_log(store):
    with store.read() as session:
        assert session.scalar(text("PRAGMA journal_mode")) == "wal"
        assert session.scalar(text("PRAGMA synchronous")) == 2


def test_foreign_keys_hold(store):
    with pytest.raises(IntegrityError), store.write() as session:
        session.add(Token(sha256="x", user_id=99, is_invite=True, expires_at=0))


def test_a_reader_keeps_its_snapshot_and_blocks_no_writer(store):
    with store.read() as reader:
        assert reader.get(Round, 1) is None
        with store.write() as writer:
            writer.add(Round())
        assert reader.get(Round, 1) is None
    with store.read() as reader:
        assert reader.get(Round, 1)


def test_a_newer_database_is_refused(tmp_path):
    Store(tmp_path / "db").close()
    with sqlite3.connect(tmp_path / "db") as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(DebrislabError, match="newer debrislab"):
        Store(tmp_path / "db")


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "broken").write_text("not a database" * 100)
    with pytest.raises(DebrislabError, match="broken could not be used"):
        Store(tmp_path / "broken")
