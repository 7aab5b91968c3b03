"""Transactions, with the same guarantees on either engine."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, exc
from sqlalchemy.orm import Session

from consensus.errors import DebrislabError, StoreUnavailable
from db.engines.interface import Database, StoreDamaged
from db.engines.postgres_url import PostgresUrl
from db.engines.sqlite import Sqlite

__all__ = ["PostgresUrl", "Session", "Store", "StoreDamaged", "connect", "in_chunks"]

LONGEST_PAUSE_SECONDS = 0.2
TURN_SECONDS = 0.05
ROWS_A_STATEMENT = 250

Item = TypeVar("Item")


class Store:
    """One database, shared by the server's threads and the jobs' processes."""

    def __init__(self, database: Database) -> None:
        self.database = database
        # SQLite's own waiting is a sleep-and-retry, which lets one thread starve among many.
        self._write_lock = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent snapshot. It blocks no writer."""
        try:
            with Session(self.database.reader) as session:
                yield session
        except exc.TimeoutError as error:
            raise StoreUnavailable(f"The database {self.database.name} is too busy. Try again.") from error

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, with no other writer beside it: keep it short. It is on disk when it ends."""
        with (
            self._write_lock,
            Session(self.database.writer, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    @contextmanager
    def write_politely(self) -> Iterator[Session]:
        """For a long series of writes: each is followed by a pause as long as itself.

        Another process only polls for SQLite's lock, and would hardly ever find it free.
        """
        with self.write() as session:
            session.connection()
            began = time.monotonic()
            yield session
        time.sleep(min(time.monotonic() - began, LONGEST_PAUSE_SECONDS))

    def in_turns(self, items: Iterable[Item], work: Callable[[Session, Item], object]) -> None:
        """However many items there are, the lock is held for a moment at a time. None is split."""
        waiting = deque(items)
        while waiting:
            with self.write_politely() as session:
                ends = time.monotonic() + TURN_SECONDS
                work(session, waiting.popleft())
                while waiting and time.monotonic() < ends:
                    work(session, waiting.popleft())

    @contextmanager
    def restructure(self) -> Iterator[Connection]:
        """As `write`, for making and altering tables. SQLite checks no foreign key in it."""
        with self._write_lock, self.database.writer.connect() as connection:
            try:
                with connection.execution_options(restructures=True).begin():
                    yield connection
            finally:
                connection.invalidate()  # Or the pool would hand it out again, unchecked.

    def close(self) -> None:
        self.database.reader.dispose()
        self.database.writer.dispose()


def in_chunks(items: Sequence[Item]) -> list[Sequence[Item]]:
    """For `Store.in_turns`, where one statement can take many rows."""
    return [items[start : start + ROWS_A_STATEMENT] for start in range(0, len(items), ROWS_A_STATEMENT)]


def connect(location: Path | PostgresUrl) -> Store:
    """Nothing is read or made until the first transaction."""
    if isinstance(location, Path):
        return Store(Sqlite(location))
    try:
        from db.engines.postgres import Postgres
    except ImportError as error:
        raise DebrislabError(
            "PostgreSQL needs the driver psycopg, which is not installed. Install debrislab with its extra "
            "`postgres`, or run: pip install 'psycopg[binary]'"
        ) from error
    return Store(Postgres(location))
