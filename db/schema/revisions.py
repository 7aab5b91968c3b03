"""Which revision of the schema a database has, and bringing it to a later one."""

from pathlib import Path

from sqlalchemy import Connection, MetaData, inspect, text

from consensus.errors import DebrislabError
from db.engines.store import Store
from db.schema.tallies import start_counting, stop_counting

MIGRATIONS = Path(__file__).parents[1] / "migrations"


def revisions() -> list[str]:
    """Oldest first. Read off the files' names, so that opening a project needn't load Alembic."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def stored_revision(connection: Connection) -> str | None:
    """None if the database is not a project's."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision is not None and revision not in revisions():
        raise DebrislabError("This project was saved by a newer debrislab. Upgrade debrislab to open it.")
    return revision


def is_current(connection: Connection) -> bool:
    return stored_revision(connection) == revisions()[-1]


def project_uuid(connection: Connection) -> str | None:
    """At any revision. None if the database is not a project's."""
    return connection.scalar(text("SELECT uuid FROM project")) if stored_revision(connection) else None


def require_empty(store: Store, connection: Connection) -> None:
    if tables := set(inspect(connection).get_table_names()):
        content = "belongs to another project" if {"project", "tiles"} <= tables else "is not empty"
        raise DebrislabError(
            f"The database {store.database.name} {content}, and was left as it is. "
            "Give the URL of a new one, which `createdb` makes."
        )


def create_tables(store: Store, connection: Connection, revision: str) -> None:
    """Bare ones, to be filled in bulk. `migrate` makes them ready for use."""
    require_empty(store, connection)
    _upgrade(connection, revision)


def migrate(store: Store, connection: Connection) -> None:
    """`connection` comes from `Store.restructure`, as for `create_tables`."""
    broken = store.database.broken_references(connection)
    stop_counting(connection)  # SQLite alters a table by copying it, which would lose its triggers.
    _upgrade(connection, "head")
    start_counting(connection)
    if store.database.broken_references(connection) > broken:
        raise DebrislabError("The migration would leave rows that refer to nothing.")


def drop_tables(store: Store) -> None:
    with store.restructure() as connection:
        tables = MetaData()
        tables.reflect(connection)
        tables.drop_all(connection)


def _upgrade(connection: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)
