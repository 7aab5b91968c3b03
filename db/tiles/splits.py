"""Where the tiles of each split lie, those that were removed too."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, or_, select
from sqlalchemy.orm import Session

from db.schema.tables import (
    Annotation,
    Assignment,
    Event,
    Likeness,
    Model,
    Prelabel,
    RemovedTile,
    Step,
    Sweep,
    Tile,
)
from db.schema.vocabulary import Split, SweepKind


@dataclass(frozen=True, slots=True)
class PlacedTile:
    id: int
    name: str
    cell_column: int | None
    cell_row: int | None
    block: str
    split: Split
    content_hash: str
    source_hashes: list[str]
    opened: bool


def placed_tiles(session: Session, event_id: int) -> list[PlacedTile]:
    columns = (getattr(Tile, name) for name in PlacedTile.__slots__)
    return [
        PlacedTile(*row)
        for row in session.execute(select(*columns).filter_by(event_id=event_id).order_by(Tile.id))
    ]


def cell_bounds(session: Session, event_id: int) -> tuple[int, int, int, int] | None:
    """West, south, east and north. None if it has no tile on its grid."""
    column, row = Tile.cell_column, Tile.cell_row
    sides = select(func.min(column), func.min(row), func.max(column) + 1, func.max(row) + 1)
    west, south, east, north = session.execute(sides.where(Tile.event_id == event_id)).one()
    return (
        None if west is None or south is None or east is None or north is None else (west, south, east, north)
    )


def plain_pictures(session: Session) -> Sequence[tuple[int, Split, str]]:
    """The event, split and hash of each tile that lies on no grid."""
    plain = select(Tile.event_id, Tile.split, Tile.content_hash).where(Tile.cell_column.is_(None))
    return [(event, split, one) for event, split, one in session.execute(plain.order_by(Tile.id))]


def likenesses_of(session: Session, hashes: Collection[str]) -> dict[str, bytes]:
    return dict(
        session.execute(
            select(Likeness.content_hash, Likeness.bits).where(Likeness.content_hash.in_(hashes))
        ).all()
    )


def store_likenesses(session: Session, bits_by_hash: Mapping[str, bytes]) -> None:
    stored = likenesses_of(session, bits_by_hash.keys())
    session.add_all(
        Likeness(content_hash=one, bits=bits) for one, bits in bits_by_hash.items() if one not in stored
    )


def cells_with_pixels(session: Session, content_hash: str) -> list[tuple[Event, Split]]:
    """Of the tiles on a grid that hold these very pixels, as their copies in an export do."""
    same = select(Tile).where(Tile.content_hash == content_hash, Tile.cell_column.is_not(None))
    return [(tile.event, tile.split) for tile in session.scalars(same.order_by(Tile.id))]


def removed_and_trained_on(session: Session) -> list[RemovedTile]:
    """Until the last model that knows a tile is deleted. One that is yet to be numbered counts too."""
    deleted = set(session.scalars(select(Model.id).where(Model.deleted)))
    removed = session.scalars(select(RemovedTile).order_by(RemovedTile.id))
    return [tile for tile in removed if set(tile.model_ids) - deleted]


def given_prelabels(session: Session, event_id: int) -> set[int]:
    """Tiles on which someone was handed a pre-label, whether or not they have answered yet."""
    given: list[ColumnElement[bool]] = [
        Tile.id.in_(select(table.tile_id).where(table.had_prelabel)) for table in (Assignment, Annotation)
    ]
    given.append(Tile.id.in_(select(Prelabel.tile_id).where(Prelabel.exported)))
    return set(session.scalars(select(Tile.id).where(Tile.event_id == event_id, or_(*given))))


def make_training_set(session: Session, event_id: int, step: Step) -> None:
    """`db.history.sweeps.catch_up` then moves its tiles, each to the split that the step records."""
    session.get_one(Event, event_id).is_test = False
    session.add(Sweep(kind=SweepKind.TRAINING_SET, subject=step.id))
