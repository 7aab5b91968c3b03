"""Rounds, and the pool that they are drawn from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, func, or_, select, update
from sqlalchemy.orm import Session

from db.schema.project_record import rules_in_force
from db.schema.tables import Annotation, Decision, Draft, Round, Sweep, Tile
from db.schema.vocabulary import Split, SweepKind, TileState
from db.tiles.check_sample import IS_SAMPLED

SHUFFLE_RANGE = 16**7
OPEN_ROUND = select(func.max(Round.id))
_HOLDS_NO_WORK = (Tile.state == TileState.VOTING) & ~or_(
    exists().where(Annotation.tile_id == Tile.id, ~Annotation.withdrawn),
    exists().where(Decision.tile_id == Tile.id, Decision.undone_at.is_(None)),
    exists().where(Draft.tile_id == Tile.id, Draft.saved_at.is_not(None)),
    Tile.flagged,
    IS_SAMPLED,
)


@dataclass(frozen=True)
class CellArea:
    """The first and last column and row of an event's grid."""

    columns: tuple[int, int]
    rows: tuple[int, int]


def open_round_id(session: Session) -> int:
    return session.scalars(OPEN_ROUND).one()


def round_size(session: Session) -> int:
    return session.scalars(select(func.count()).where(Tile.round_id == open_round_id(session))).one()


def start_next_round(session: Session) -> int:
    """Ends the open round. `db.history.sweeps.catch_up` then carries its unfinished tiles over."""
    round_id = open_round_id(session) + 1  # People see it, and PostgreSQL's own numbering leaves gaps.
    session.add_all([Round(id=round_id), Sweep(kind=SweepKind.ROUND)])
    return round_id


def add_to_round(session: Session, tile_ids: Sequence[int], spacing: int = 1) -> Sequence[int]:
    """Returns those that were still in the pool.

    They lie `spacing` times further apart in the queue than other tiles, which they then can't crowd out.
    """
    return _change(
        session,
        tile_ids,
        Tile.state == TileState.POOL,
        state=TileState.VOTING,
        round_id=open_round_id(session),
        votes_wanted=rules_in_force(session).annotators_per_tile,
        queue_place=Tile.shuffle * spacing,
    )


def return_to_pool(session: Session, tile_ids: Sequence[int]) -> Sequence[int]:
    """Returns those that held no work. An answer that is still on its way takes its tile out again."""
    values = {"state": TileState.POOL, "round_id": None, "votes_wanted": 0, "annotators": None}
    return _change(session, tile_ids, _HOLDS_NO_WORK, **values)


def tiles_without_work(session: Session) -> Sequence[int]:
    """Of the open round."""
    return session.scalars(select(Tile.id).where(_HOLDS_NO_WORK).order_by(Tile.id)).all()


def not_in_pool(session: Session, tile_ids: Collection[int]) -> Sequence[int]:
    return session.scalars(select(Tile.id).where(Tile.id.in_(tile_ids), Tile.state != TileState.POOL)).all()


def _change(
    session: Session, tile_ids: Sequence[int], condition: ColumnElement[bool], **values: Any
) -> Sequence[int]:
    # Not as a filter: the database would then look for the tiles by their state, among all the others.
    tested = session.execute(select(Tile.id, condition).where(Tile.id.in_(tile_ids)))
    changed = [tile_id for tile_id, applies in tested if applies]
    session.execute(update(Tile).where(Tile.id.in_(changed)).values(values))
    return changed


def sample_pool(session: Session, split: Split, count: int, start: float) -> list[Tile]:
    """A random sample: the `count` tiles from `start`, in [0, 1), on in the shuffled order."""
    pool = (
        select(Tile).where(Tile.state == TileState.POOL, Tile.split == split).order_by(Tile.shuffle, Tile.id)
    )
    pivot = int(start * SHUFFLE_RANGE)
    sample = list(session.scalars(pool.where(Tile.shuffle >= pivot).limit(count)))
    return sample + list(session.scalars(pool.where(Tile.shuffle < pivot).limit(count - len(sample))))


def most_interesting(session: Session, count: int) -> list[Tile]:
    scored = select(Tile).where(Tile.state == TileState.POOL, Tile.interest.is_not(None))
    return list(session.scalars(scored.order_by(Tile.interest.desc(), Tile.id).limit(count)))


def pool_tiles(
    session: Session, flight_id: int, area: CellArea | None, offset: int = 0, count: int | None = None
) -> Sequence[Tile]:
    """A flight's pool, north to south."""
    ordered = pool_of(flight_id, area).order_by(
        Tile.cell_row.desc().nulls_last(), Tile.cell_column.nulls_first(), Tile.name_key
    )
    return session.scalars(ordered.offset(offset).limit(count)).all()


def pool_tile_ids(session: Session, flight_id: int, area: CellArea | None) -> Sequence[int]:
    return session.scalars(pool_of(flight_id, area).with_only_columns(Tile.id).order_by(Tile.id)).all()


def pool_of(flight_id: int, area: CellArea | None) -> Select[Tile]:
    pool = select(Tile).where(Tile.state == TileState.POOL, Tile.flight_id == flight_id)
    if area:
        pool = pool.where(Tile.cell_column.between(*area.columns), Tile.cell_row.between(*area.rows))
    return pool


def sample_labelled(session: Session, count: int) -> list[Tile]:
    """Up to `count` complete train tiles with debris, and as many without."""
    complete = select(Tile).where(Tile.state == TileState.COMPLETE, Tile.split == Split.TRAIN)
    sample = complete.order_by(Tile.shuffle, Tile.id).limit(count)
    return [tile for kind in (Tile.positive, ~Tile.positive) for tile in session.scalars(sample.where(kind))]
