"""A project's rows at one moment, as a SQLite file: the part of a backup that either engine can take."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from sqlalchemy import Boolean, Connection, MetaData, Table, column, func, inspect, select, table, text
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from db import jobs
from db.engines.interface import RESTORE_REMEDY
from db.engines.sqlite import Sqlite
from db.engines.store import Store, StoreDamaged
from db.schema import revisions
from db.schema.tables import Base, BeforeTile, Tile, User
from db.schema.tallies import TALLY_TABLES
from db.schema.vocabulary import JobKind, JobState

ROWS_AT_ONCE = 200
LEFT_OUT = {"alembic_version", *TALLY_TABLES, "tokens"}
"""A sign-in that was revoked after the backup must not come back to life with it. The rest is made anew."""
EMPTIED = {(User.__tablename__, "password_hash")}
"""Nor must a password."""
KNOWN_TO_BROWSERS = (Tile.__tablename__, User.__tablename__)

OnRows = Callable[[int], None]
"""Called with the number of rows copied so far."""


class BadSnapshot(Exception):
    pass


def tile_hashes(session: Session) -> set[str]:
    """At any revision."""
    tables = {Tile.__tablename__, BeforeTile.__tablename__} & set(
        inspect(session.connection()).get_table_names()
    )
    return {one for name in tables for one in session.scalars(text(f"SELECT content_hash FROM {name}"))}


def save_snapshot(session: Session, path: Path, on_rows: OnRows) -> None:
    with closing(Store(Sqlite(path, scratch=True))) as snapshot, snapshot.restructure() as connection:
        _copy(session.connection(), snapshot, connection, on_rows)


def load_snapshot(path: Path, store: Store, on_rows: OnRows) -> str:
    """Fills an empty database, all or nothing, and brings it up to date. Returns the project's uuid."""
    with closing(Store(Sqlite(path, scratch=True))) as snapshot, snapshot.read() as source:
        try:
            if not (uuid := revisions.project_uuid(source.connection())):
                raise BadSnapshot
            with store.restructure() as connection:
                _copy(source.connection(), store, connection, on_rows)
                revisions.migrate(store, connection)
                _resume_numbering(store, connection)
                _end_jobs(connection)
        except (StoreDamaged, SQLAlchemyError) as error:
            raise BadSnapshot from error
    return uuid


def _copy(source: Connection, store: Store, target: Connection, on_rows: OnRows) -> None:
    """At the source's revision, which may be an old one: so the tables are asked for, not known."""
    revisions.create_tables(store, target, revisions.stored_revision(source) or "head")
    made, present, copied = MetaData(), set(inspect(source).get_table_names()), 0
    made.reflect(target)
    for wanted in made.sorted_tables:
        if wanted.name not in present:
            raise StoreDamaged(f"The database has lost its table {wanted.name}. {RESTORE_REMEDY}")
        if wanted.name not in LEFT_OUT:
            for rows in _copy_rows(source, target, wanted):
                copied += rows
                on_rows(copied)


def _copy_rows(source: Connection, target: Connection, wanted: Table) -> Iterator[int]:
    # Values pass as the drivers give them, but for truth values, which are numbers to SQLite.
    kept = (c for c in wanted.c if (wanted.name, c.name) not in EMPTIED)
    columns = (column(c.name, Boolean() if isinstance(c.type, Boolean) else None) for c in kept)
    plain = table(wanted.name, *columns)
    in_order = select(plain).order_by(*(plain.c[key.name] for key in wanted.primary_key))
    with source.execute(in_order, execution_options={"yield_per": ROWS_AT_ONCE}) as result:
        for rows in result.partitions(ROWS_AT_ONCE):
            target.execute(plain.insert(), [row._asdict() for row in rows])
            yield len(rows)


def _resume_numbering(store: Store, connection: Connection) -> None:
    """Browsers may hold unsent work on tiles, and of people, that were added after the backup.

    Their ids must never mean anything else, however often backups are restored. No project adds a row
    a microsecond, so the clock is ahead of every id that was ever given out.
    """
    clock = time.time_ns() // 1000
    for numbered in Base.metadata.sorted_tables:
        if "id" in numbered.c:
            highest = connection.scalar(select(func.max(numbered.c.id))) or 0
            last_id = max(highest, clock) if numbered.name in KNOWN_TO_BROWSERS else highest
            store.database.number_rows_after(connection, numbered.name, last_id)


def _end_jobs(connection: Connection) -> None:
    with Session(connection) as session:
        for job in jobs.live_jobs(session):
            if job.kind is JobKind.BACKUP:
                jobs.end_job(session, job.id, JobState.DONE, "The project was restored from this backup.")
            else:
                outcome = "The project was restored from a backup made while this ran. Start it again."
                jobs.end_job(session, job.id, JobState.FAILED, outcome)
        session.flush()
