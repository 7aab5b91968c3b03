"""Flights. Each event gets one, with the event's own id, and its tiles keep their names."""

import sqlalchemy as sa
from alembic import op

from db.column_types import WHOLE, Json, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _add_flights()
    _move_into_flights()
    _count_by_flight()
    op.create_table(
        "before_tiles",
        sa.Column("flight_id", WHOLE, sa.ForeignKey("flights.id"), primary_key=True),
        sa.Column("cell_column", WHOLE, primary_key=True),
        sa.Column("cell_row", WHOLE, primary_key=True),
        sa.Column("content_hash", Text(), nullable=False),
        sa.Column("source_hashes", Json(), nullable=False),
        sa.Column("cut_from", Text(), nullable=False),
        sa.Column("width", WHOLE, nullable=False),
        sa.Column("height", WHOLE, nullable=False),
    )


def _add_flights() -> None:
    op.create_table(
        "flights",
        sa.Column("id", WHOLE, primary_key=True),
        sa.Column("event_id", WHOLE, sa.ForeignKey("events.id"), nullable=False),
        sa.Column("name", Text(), nullable=False),
        sa.Column("name_key", Text(), nullable=False),
        sa.Column("date", Text()),
        sa.Column("is_before", sa.Boolean(), nullable=False),
        sa.Column("is_first", sa.Boolean(), nullable=False),
        sa.UniqueConstraint("event_id", "name_key"),
        sqlite_autoincrement=True,
    )
    op.execute(
        "INSERT INTO flights (id, event_id, name, name_key, is_before, is_first) "
        "SELECT id, id, 'first', 'first', false, true FROM events"
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("SELECT setval(pg_get_serial_sequence('flights', 'id'), max(id)) FROM flights")


def _move_into_flights() -> None:
    for table in ("sources", "tiles"):
        op.add_column(table, sa.Column("flight_id", WHOLE))
        op.execute(f"UPDATE {table} SET flight_id = event_id")
    op.add_column("tiles", sa.Column("cut_from", Text(), nullable=False, server_default=""))
    with op.batch_alter_table("sources") as sources:
        sources.alter_column("flight_id", nullable=False)
        sources.create_foreign_key("fk_sources_flight_id", "flights", ["flight_id"], ["id"])
    # SQLite copies the table, and would forget the ids of deleted tiles, under which browsers may hold work.
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    if on_sqlite:
        op.execute("UPDATE sqlite_sequence SET name = 'tiles before' WHERE name = 'tiles'")
    with op.batch_alter_table("tiles", table_kwargs={"sqlite_autoincrement": True}) as tiles:
        tiles.alter_column("flight_id", nullable=False)
        tiles.create_foreign_key("fk_tiles_flight_id", "flights", ["flight_id"], ["id"])
        tiles.drop_constraint("uq_tiles_event_id_origin", type_="unique")
        tiles.create_unique_constraint("uq_tiles_flight_id_origin", ["flight_id", "origin"])
        tiles.create_index("ix_tiles_event_id_origin", ["event_id", "origin"])
    if on_sqlite:
        op.execute(
            "UPDATE sqlite_sequence SET seq = "
            "(SELECT max(seq) FROM sqlite_sequence WHERE name IN ('tiles', 'tiles before')) "
            "WHERE name = 'tiles before'"
        )
        had_a_number = "EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'tiles before')"
        op.execute(f"DELETE FROM sqlite_sequence WHERE name = 'tiles' AND {had_a_number}")
        op.execute("UPDATE sqlite_sequence SET name = 'tiles' WHERE name = 'tiles before'")


def _count_by_flight() -> None:
    for tally in ("tile_tally", "square_tally"):
        op.alter_column(tally, "event_id", new_column_name="flight_id")
