"""Counts over the whole project."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from db.schema.project_record import rules_in_force
from db.schema.tables import Assignment, Event, Flight, SquareTally, Tile, TileTally
from db.schema.tallies import SQUARE_SIDES
from db.schema.vocabulary import Split, Stage, TileState
from db.tiles.rounds import OPEN_ROUND


@dataclass(frozen=True)
class TileCount:
    event: str
    flight_id: int
    round: int | None
    """None unless it is the open one."""
    split: Split
    state: TileState
    positive: bool
    flagged: bool
    tiles: int
    votes_wanted: int
    masks_wanted: int


def count_tiles(session: Session) -> list[TileCount]:
    of_open_round = case((TileTally.round_id == OPEN_ROUND.scalar_subquery(), TileTally.round_id)).label(
        "open_round"
    )
    kinds = (TileTally.split, TileTally.state, TileTally.positive, TileTally.flagged)
    totals = (func.sum(TileTally.tiles), func.sum(TileTally.votes_wanted), func.sum(TileTally.masks_wanted))
    groups = (Event.name, Flight.id, of_open_round, *kinds)
    columns: list[Any] = [*groups, *totals]
    counts = select(*columns).select_from(Flight).join(Flight.event)
    counts = counts.join(TileTally, TileTally.flight_id == Flight.id)
    rows = session.execute(counts.where(TileTally.tiles > 0).group_by(*groups).order_by(*groups))
    return [TileCount(*row) for row in rows]


def count_by_round(session: Session, first_round: int) -> list[tuple[int, TileState, int]]:
    """(round, state, tiles), from `first_round` on."""
    groups = (TileTally.round_id, TileTally.state)
    counts = select(*groups, func.sum(TileTally.tiles)).group_by(*groups).order_by(*groups)
    rows = session.execute(counts.where(TileTally.round_id >= max(first_round, 1), TileTally.tiles > 0))
    return [(round_id, state, tiles) for round_id, state, tiles in rows]


def count_unanswered(session: Session) -> int:
    """Tiles of the open round that no answer counts on."""
    # From the tallies, less the begun ones, which are few however wide the round is.
    all_voting = select(func.sum(TileTally.tiles)).where(TileTally.state == TileState.VOTING)
    needed = rules_in_force(session).annotators_per_tile
    begun = select(func.count()).where(
        Tile.votes_wanted.between(1, needed - 1), ~Tile.positive, Tile.state != TileState.HELD
    )
    return (session.scalar(all_voting) or 0) - session.scalars(begun).one()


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


def map_squares(session: Session, flight_id: int, about: int) -> list[MapSquare]:
    """A flight's tiles, in squares whose side is doubled until `about` of them could hold all."""
    counted = (SquareTally.flight_id == flight_id, SquareTally.tiles > 0)
    widest = SquareTally.side == max(SQUARE_SIDES)
    tiles = session.scalar(select(func.sum(SquareTally.tiles)).where(*counted, widest)) or 0
    side = 1
    while tiles > about * side**2:
        side *= 2
    if side == 1:
        cells = select(Tile.cell_column, Tile.cell_row, Tile.state)
        rows = session.execute(cells.where(Tile.flight_id == flight_id, Tile.cell_column.is_not(None)))
        return [MapSquare(column or 0, row or 0, 1, state, 1) for column, row, state in rows]
    tallied = select(SquareTally.cell_column, SquareTally.cell_row, SquareTally.state, SquareTally.tiles)
    merged: Counter[tuple[int, int, TileState]] = Counter()
    for column, row, state, count in session.execute(
        tallied.where(*counted, SquareTally.side == min(side, max(SQUARE_SIDES)))
    ):
        merged[column // side * side, row // side * side, state] += count
    return [MapSquare(column, row, side, state, count) for (column, row, state), count in merged.items()]
