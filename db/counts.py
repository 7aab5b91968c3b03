"""Counts over the whole project."""

import math
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.tables import Assignment, Event, Tile
from db.vocabulary import Split, Stage, TileState


@dataclass(frozen=True)
class TileCount:
    event: str
    round: int | None
    split: Split
    state: TileState
    positive: bool
    flagged: bool
    tiles: int
    votes_wanted: int
    masks_wanted: int


def count_tiles(session: Session) -> list[TileCount]:
    groups = (Event.name, Tile.round_id, Tile.split, Tile.state, Tile.positive, Tile.flagged)
    totals = (func.count(), func.sum(Tile.votes_wanted), func.sum(Tile.masks_wanted))
    return [
        TileCount(*row) for row in session.execute(select(*groups, *totals).join(Event).group_by(*groups))
    ]


def count_answers(session: Session) -> dict[tuple[int, Stage], int]:
    """By user id and stage. Revisions count once."""
    groups = (Assignment.user_id, Assignment.stage)
    rows = session.execute(select(*groups, func.count(Assignment.annotation_id)).group_by(*groups))
    return {(user_id, stage): count for user_id, stage, count in rows}


@dataclass(frozen=True)
class MapSquare:
    """The tiles of one state in a square of cells, whose south-west cell is at `column` and `row`."""

    column: int
    row: int
    cells_a_side: int
    state: TileState
    tiles: int


def map_squares(session: Session, event_id: int, about: int) -> list[MapSquare]:
    """An event's tiles, merged into about `about` squares where there are more than that."""
    on_grid = (Tile.event_id == event_id, Tile.cell_column.is_not(None))
    side = math.ceil(math.sqrt(session.scalars(select(func.count()).where(*on_grid)).one() / about)) or 1
    groups = (Tile.cell_column // side * side, Tile.cell_row // side * side, Tile.state)
    rows = session.execute(select(*groups, func.count()).where(*on_grid).group_by(*groups))
    return [MapSquare(column or 0, row or 0, side, state, count) for column, row, state, count in rows]
