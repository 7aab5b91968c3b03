"""What helps a person to read a tile: its neighbours, and the same ground before the storm."""

from dataclasses import dataclass

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session, contains_eager

from db.schema.tables import BeforeTile, Flight, Tile
from db.tiles.records import neighbours

_BEFORE_AROUND = (
    select(BeforeTile)
    .join(BeforeTile.flight)
    .options(contains_eager(BeforeTile.flight))
    .where(
        BeforeTile.flight_id.in_(
            select(Flight.id).where(Flight.event_id == bindparam("event"), Flight.is_before).correlate(None)
        ),
        BeforeTile.cell_column.in_(bindparam("columns", expanding=True)),
        BeforeTile.cell_row.in_(bindparam("rows", expanding=True)),
    )
    .order_by(Flight.date.nulls_first(), Flight.id)
)


@dataclass(frozen=True)
class Surroundings:
    """By offset on screen: right and down are positive, and (0, 0) is the tile itself."""

    neighbours: dict[tuple[int, int], Tile]
    before: dict[tuple[int, int], BeforeTile]


def surroundings(session: Session, tile: Tile) -> Surroundings:
    return Surroundings(neighbours(session, tile), before_around(session, tile))


def before_around(session: Session, tile: Tile) -> dict[tuple[int, int], BeforeTile]:
    """Each cell from the latest of the event's before flights that shows it."""
    column, row = tile.cell_column, tile.cell_row
    if column is None or row is None:
        return {}
    where = {
        "event": tile.event_id,
        "columns": [column - 1, column, column + 1],
        "rows": [row - 1, row, row + 1],
    }
    return {
        (one.cell_column - column, row - one.cell_row): one for one in session.scalars(_BEFORE_AROUND, where)
    }
