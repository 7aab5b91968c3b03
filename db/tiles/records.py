"""Adding and finding tiles."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import bindparam, delete, func, select
from sqlalchemy.orm import Session

from consensus.errors import NotFound
from db.column_types import ID_LIMIT
from db.schema.names import name_key
from db.schema.tables import Prelabel, Tile
from db.schema.vocabulary import FINISHED, Split, TileState
from db.tiles.lookups import ROWS_AT_ONCE
from db.tiles.rounds import CellArea

Stored = Literal["added", "improved", "unchanged", "kept"]

_AT_ORIGIN = select(Tile.id).filter_by(flight_id=bindparam("flight"), origin=bindparam("origin"))
_NAMED = select(Tile.id).filter_by(name_key=bindparam("key"))


@dataclass(frozen=True)
class NewTile:
    event_id: int
    flight_id: int
    stem: str
    origin: str
    cell_column: int | None
    cell_row: int | None
    longitude: float | None
    latitude: float | None
    block: str
    split: Split
    content_hash: str
    source_hashes: list[str]
    cut_from: str
    width: int
    height: int
    meters_per_pixel: float | None


def cell_origin(column: int, row: int) -> str:
    return f"{column},{row}"


def full_name(stem: str, flight_id: int, origin: str) -> str:
    """A name that tells apart tiles whose files had the same stem."""
    return f"{stem}-{hashlib.sha256(f'{flight_id}/{origin}'.encode()).hexdigest()[:8]}"


def store_tile(session: Session, new: NewTile, unreadable_sources: Collection[str] = ()) -> Stored:
    """Adds the tile, or gives the one at its origin the new pixels if nobody has opened it.

    A tile made from one of `unreadable_sources` is kept too: cut again, it would lose their part.
    """
    tile_id = session.scalar(_AT_ORIGIN, {"flight": new.flight_id, "origin": new.origin})
    if tile_id is None:
        taken = session.scalar(_NAMED, {"key": name_key(new.stem)}) is not None
        name = full_name(new.stem, new.flight_id, new.origin) if taken else new.stem
        shuffle = int(hashlib.sha256(name.encode()).hexdigest()[:7], 16)
        session.add(
            Tile(**vars(new), name=name, name_key=name_key(name), shuffle=shuffle, queue_place=shuffle)
        )
        return "added"
    tile = session.get_one(Tile, tile_id)
    if tile.content_hash == new.content_hash:
        tile.source_hashes, tile.cut_from = new.source_hashes, new.cut_from
        return "unchanged"
    if any(source in unreadable_sources for source in tile.source_hashes):
        return "kept"
    tile.cut_from = new.cut_from
    if tile.opened:
        return "kept"
    for column in ("content_hash", "source_hashes", "width", "height", "meters_per_pixel"):
        setattr(tile, column, getattr(new, column))
    tile.interest = None
    session.execute(delete(Prelabel).where(Prelabel.tile_id == tile.id))
    return "improved"


def get_tile(session: Session, tile_id: int) -> Tile:
    tile = session.get(Tile, tile_id) if 0 < tile_id < ID_LIMIT else None
    if tile is None:
        raise NotFound(f"This project has no tile {tile_id}. Its imagery may have been removed.")
    return tile


def find_tile(session: Session, name: str) -> Tile | None:
    return session.scalar(select(Tile).where(Tile.name_key == name_key(name)))


def list_tiles(session: Session, states: Collection[TileState] = tuple(TileState)) -> Sequence[Tile]:
    return session.scalars(select(Tile).where(Tile.state.in_(states)).order_by(Tile.name_key)).all()


def tile_at(session: Session, flight_id: int, column: int, row: int) -> Tile:
    in_cell = select(Tile).where(Tile.flight_id == flight_id, Tile.origin == cell_origin(column, row))
    if (tile := session.scalar(in_cell)) is None:
        raise NotFound("That cell is no tile of this flight.")
    return tile


def cell_tiles(session: Session, flight_id: int) -> Iterator[Tile]:
    """A flight's tiles, but for plain images."""
    on_grid = select(Tile).where(Tile.flight_id == flight_id, Tile.cell_column.is_not(None))
    return iter(session.scalars(on_grid.order_by(Tile.id).execution_options(yield_per=ROWS_AT_ONCE)))


def finished_cells(session: Session, flight_id: int) -> Sequence[Tile]:
    """A flight's complete and excluded tiles, but for plain images."""
    finished = select(Tile).where(Tile.flight_id == flight_id, Tile.state.in_(FINISHED))
    return session.scalars(finished.where(Tile.cell_column.is_not(None)).order_by(Tile.id)).all()


def states_in_area(session: Session, flight_id: int, area: CellArea) -> Counter[TileState]:
    inside = Tile.cell_column.between(*area.columns), Tile.cell_row.between(*area.rows)
    counts = select(Tile.state, func.count()).where(Tile.flight_id == flight_id, *inside).group_by(Tile.state)
    return Counter(dict(session.execute(counts).all()))


def neighbours(session: Session, tile: Tile) -> dict[tuple[int, int], Tile]:
    """The tiles around `tile` on its flight, by their offset on screen: right and down are positive."""
    if tile.cell_column is None or tile.cell_row is None:
        return {}
    offsets = {
        cell_origin(tile.cell_column + right, tile.cell_row - down): (right, down)
        for right in (-1, 0, 1)
        for down in (-1, 0, 1)
        if right or down
    }
    around = session.scalars(select(Tile).where(Tile.flight_id == tile.flight_id, Tile.origin.in_(offsets)))
    return {offsets[other.origin]: other for other in around}
