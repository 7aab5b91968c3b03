"""A PostgreSQL database, for large teams. Importing this needs the extra `postgres`."""

from typing import Any

import psycopg
from psycopg.adapt import Buffer, Loader
from sqlalchemy import Connection, Engine, create_engine, event, func, inspect, select

from consensus.errors import DebrislabError, StoreUnavailable
from db.engines.interface import RESTORE_REMEDY, WAIT_SECONDS, Database, StoreDamaged
from db.engines.postgres_url import PostgresUrl

MAX_READERS = 20
"""Connections of one process, beside the one that writes. A server allows 100 by default."""
CONNECT_SECONDS = 10
WRITE_LOCK = int.from_bytes(b"debris")
SESSION_SETTINGS = f"""
    SET lock_timeout = '{WAIT_SECONDS}s';
    -- Compiling the queue's queries would take far longer than running them.
    SET jit = off;
    -- If this computer vanishes with the write lock, the server frees it in a minute instead of two hours.
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""


class Postgres(Database):
    def __init__(self, url: PostgresUrl) -> None:
        self.name = str(url)
        self.reader = self._engine(url, MAX_READERS, "REPEATABLE READ", postgresql_readonly=True)
        # A snapshot would date from before the wait for the lock, and so miss the last writer's commit.
        self.writer = self._engine(url, 1, "READ COMMITTED")
        event.listen(self.writer, "begin", _take_write_lock)

    def _engine(self, url: PostgresUrl, connections: int, isolation: str, **options: Any) -> Engine:
        defaults = {"connect_timeout": str(CONNECT_SECONDS), "application_name": "debrislab"}
        engine = create_engine(
            url.secret.set(query={**defaults, **url.secret.query, "client_encoding": "utf8"}),
            # A prepared statement's one plan can't use a partial index, nor know which states are rare.
            connect_args={"prepare_threshold": None},
            isolation_level=isolation,
            execution_options=options,
            pool_size=connections,
            max_overflow=0,
            pool_timeout=WAIT_SECONDS,
            pool_pre_ping=True,
            use_native_hstore=False,
        )
        event.listen(engine, "connect", self._configure, insert=True)
        self._explain_errors_of(engine)
        return engine

    def _configure(self, connection: psycopg.Connection[Any], _record: object) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise DebrislabError(
                f"The database {self.name} stores text as {encoding}, which can't hold every name. "
                "Make one with `createdb --encoding UTF8 --template template0`."
            )
        connection.adapters.register_loader("numeric", _PlainNumbers)
        connection.execute(SESSION_SETTINGS)
        connection.commit()

    def explain(self, error: BaseException, *, connecting: bool) -> DebrislabError | None:
        said = f"The database {self.name} could not be used: {str(error).partition(chr(10))[0].rstrip('.')}."
        match error:
            case psycopg.errors.DataCorrupted() | psycopg.errors.IndexCorrupted():
                return StoreDamaged(f"{said} It is damaged. {RESTORE_REMEDY}")
            case psycopg.errors.InsufficientPrivilege() | psycopg.errors.InvalidSchemaName():
                return StoreUnavailable(f"{said} Make the URL's user the owner of the database.")
            case psycopg.Error() if connecting:
                return StoreUnavailable(
                    f"{said} Check that PostgreSQL is running there, that the database exists, and the user "
                    "and password. A project keeps its URL in database.toml."
                )
            case psycopg.OperationalError():
                return StoreUnavailable(f"{said} Check that PostgreSQL is running and has free disk space.")
        return None

    def size(self, connection: Connection) -> int:
        return int(connection.scalars(select(func.pg_database_size(func.current_database()))).one())

    def damaged_pages(self, connection: Connection) -> list[str]:
        for table in inspect(connection).get_table_names():
            name = connection.dialect.identifier_preparer.quote(table)
            # As text, so that long values, which lie in pages of their own, are read too.
            connection.exec_driver_sql(f"SELECT sum(length(whole::text)) FROM {name} AS whole")
        return []

    def broken_references(self, connection: Connection) -> int:
        """None: unlike SQLite, it holds every program to the foreign keys."""
        return 0

    def number_rows_after(self, connection: Connection, table: str, last_id: int) -> None:
        sequence = func.pg_get_serial_sequence(table, "id")
        connection.execute(select(func.setval(sequence, last_id + 1, False)))


class _PlainNumbers(Loader):
    """Sums and means of whole numbers, as SQLite gives them. They would be Decimals."""

    def load(self, data: Buffer) -> int | float:
        digits = bytes(data)
        return int(digits) if digits.lstrip(b"-").isdigit() else float(digits)


def _take_write_lock(connection: Connection) -> None:
    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
