"""One SQLite file, shared by the server's threads and the jobs' processes."""

import sqlite3
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event

from consensus.errors import DebrislabError, StoreUnavailable
from db.engines.interface import RESTORE_REMEDY, WAIT_SECONDS, Database, StoreDamaged

KEPT_LOG_BYTES = 32 * 2**20
"""The write-ahead log grows for as long as an export or backup reads, and is cut back to this."""
DURABLE = (
    "journal_mode=WAL",
    f"journal_size_limit={KEPT_LOG_BYTES}",
    "synchronous=FULL",
    "fullfsync=ON",
    "foreign_keys=ON",
)
SCRATCH = ("journal_mode=MEMORY", "synchronous=OFF")
MAX_LISTED_PAGES = 20


class Sqlite(Database):
    def __init__(self, path: Path, *, scratch: bool = False) -> None:
        """A `scratch` file has one user, may lie on a network share, and needn't survive a crash."""
        self.name, self._pragmas = path.name, SCRATCH if scratch else DURABLE
        self.reader = create_engine(
            URL.create("sqlite", database=str(path)), connect_args={"timeout": WAIT_SECONDS}, max_overflow=-1
        )
        event.listen(self.reader, "connect", self._configure)
        event.listen(self.reader, "begin", _begin)
        self._explain_errors_of(self.reader)
        self.writer = self.reader.execution_options(writes=True)

    def _configure(self, connection: sqlite3.Connection, _record: object) -> None:
        connection.isolation_level = None  # The driver would begin transactions late; `_begin` does it.
        for pragma in self._pragmas:
            connection.execute(f"PRAGMA {pragma}")

    def explain(self, error: BaseException, *, connecting: bool) -> DebrislabError | None:
        if type(error) is sqlite3.DatabaseError:
            return StoreDamaged(f"The database {self.name} is damaged: {error}. {RESTORE_REMEDY}")
        if type(error) is sqlite3.OperationalError:
            return StoreUnavailable(
                f"The database {self.name} could not be used: {error}. "
                "Check that it is on a local, writable disk with free space."
            )
        return None

    def size(self, connection: Connection) -> int:
        pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(connection.exec_driver_sql(pages).scalar_one())

    def damaged_pages(self, connection: Connection) -> list[str]:
        lines = connection.exec_driver_sql(f"PRAGMA integrity_check({MAX_LISTED_PAGES})").scalars()
        return [" ".join(line.split()) for line in lines if line != "ok"]

    def broken_references(self, connection: Connection) -> int:
        return sum(1 for _ in connection.exec_driver_sql("PRAGMA foreign_key_check"))

    def number_rows_after(self, connection: Connection, table: str, last_id: int) -> None:
        # Only tables made with AUTOINCREMENT look here. The others go on from their highest id.
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last_id))


def _begin(connection: Connection) -> None:
    options = connection.get_execution_options()
    if options.get("restructures"):
        # SQLite alters a table by dropping it and renaming a copy, which rows that refer to it would forbid.
        connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
    # A transaction that reads before taking the write lock fails at once if another has written since.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writes") else "BEGIN")
