import math
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select, text
from sqlalchemy.exc import IntegrityError

from db.people import accounts
from db.schema import revisions
from db.schema.project_record import project_record
from db.schema.tables import Base, Job, Round, Token
from db.schema.vocabulary import JobKind, JobState
from db.tiles.rounds import pool_tiles
from debrislab.project.database import open_store
from tests.projects import add_person, make_project


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "odd ?#% name", tiles=0)


@pytest.fixture
def store(project):
    return project.store


def test_the_migrations_give_the_tables(store):
    with store.read() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []
    scripts = ScriptDirectory(str(revisions.MIGRATIONS)).walk_revisions()
    assert [script.revision for script in scripts][::-1] == revisions.revisions()


def test_commits_are_synced(project, engine, request):
    if engine == "sqlite":
        wanted = {"PRAGMA journal_mode": "wal", "PRAGMA synchronous": 2}
    else:
        name = project.store.database.reader.url.database
        request.getfixturevalue("postgres").run(f"ALTER DATABASE {name} SET synchronous_commit = off")
        wanted = {"SHOW synchronous_commit": "on"}
    with open_store(project.folder).write() as session:
        assert {query: session.scalar(text(query)) for query in wanted} == wanted


def test_foreign_keys_hold_also_after_a_migration(store):
    with store.restructure() as connection:
        revisions.migrate(store, connection)
    with pytest.raises(IntegrityError), store.write() as session:
        session.add(Token(sha256="x", user_id=99, is_invite=True, expires_at=0))


def test_a_reader_keeps_its_snapshot_and_blocks_no_writer(store):
    with store.read() as reader:
        assert reader.get(Round, 2) is None
        with store.write() as writer:
            writer.add(Round(id=2))
        assert reader.get(Round, 2) is None
    with store.read() as reader:
        assert reader.get(Round, 2)


def test_writers_of_different_processes_lose_no_update(project):
    start = threading.Barrier(4)

    def append(_):
        own = open_store(project.folder)  # Its own connections and lock, as another process has.
        start.wait()
        for _ in range(10):
            with own.write() as session:
                record = project_record(session)
                record.guidelines = f"{record.guidelines or ''}x"
        own.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(4)))
    with project.store.read() as session:
        assert project_record(session).guidelines == "x" * 40


def test_awkward_values_come_back_the_same(store):
    arguments = {"nodata": math.inf, "text": "a\0b\ud800"}
    job = Job(kind=JobKind.MAP, state=JobState.DONE, arguments=arguments, total=2**40, log="a\0b\ud800 é 🌀")
    with store.write() as session:
        session.add(job)
    with store.read() as session:
        stored = session.scalars(select(Job).where(Job.arguments == arguments)).one()
        assert (stored.arguments, stored.total, stored.log) == (arguments, 2**40, "a\ufffdb\ufffd é 🌀")
        assert repr(tuple(session.execute(select(func.sum(Job.total), func.avg(Job.id))).one())) == repr(
            (2**40, 1.0)
        )
        assert session.get(Job, 2**52) is None
        assert session.scalar(select(Job).where(Job.step == "\0")) is None


def test_names_sort_by_code_point(project):
    for name in ("zoe", "Émile", "a_b", "a-c", "ab", "a b"):
        add_person(project, name)
    with project.store.read() as session:
        names = [user.name for user in accounts.list_users(session)]
    assert names == ["a b", "a-c", "a_b", "ab", "zoe", "Émile"]


def test_tiles_off_the_grid_come_last_in_the_pool(tmp_path):
    project = make_project(tmp_path, tiles=4, rounds={"tiles": 1})
    with project.store.write() as session:
        *plain, placed = pool_tiles(session, 1, None)
        placed.cell_row = placed.cell_column = -3
        assert pool_tiles(session, 1, None) == [placed, *plain]
