"""Connections and transactions."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

from consensus.errors import DebrislabError
from db.schema import is_current, upgrade

__all__ = ["Session", "Store", "StoreUnavailable"]

BUSY_TIMEOUT_SECONDS = 60
LONGEST_PAUSE_SECONDS = 0.2


class StoreUnavailable(DebrislabError):
    """The database could not be read or written. Trying again later may work."""


class Store:
    """One SQLite file, shared by the server's threads and the jobs' processes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_TIMEOUT_SECONDS},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", _begin)
        self._writer = self._engine.execution_options(writes=True)
        # SQLite's own waiting is a sleep-and-retry, which lets one thread starve among many.
        self._write_lock = threading.Lock()
        with self.read() as session:
            current = is_current(session.connection())
        if not current:
            with self.write() as session:
                upgrade(session.connection())

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent snapshot. It blocks no writer."""
        with self._explained(), Session(self._engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, with no other writer beside it: keep it short. It is on disk when it ends."""
        with (
            self._explained(),
            self._write_lock,
            Session(self._writer, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    @contextmanager
    def write_politely(self) -> Iterator[Session]:
        """For a long series of writes: each is followed by a pause as long as itself.

        Another process only polls for the lock, and would hardly ever find it free.
        """
        with self.write() as session:
            session.connection()
            began = time.monotonic()
            yield session
        time.sleep(min(time.monotonic() - began, LONGEST_PAUSE_SECONDS))

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DatabaseError as error:
            if type(error.orig) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
                raise
            raise StoreUnavailable(
                f"The database {self._path.name} could not be used: {error.orig}. "
                "Check that the project is on a local, writable disk with free space."
            ) from error


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # The driver would begin transactions late; `_begin` does it instead.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A transaction that reads before taking the write lock fails at once if another has written since.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
