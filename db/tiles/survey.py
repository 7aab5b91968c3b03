"""All tiles at once, in a few bytes each, for searching a whole survey."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from consensus.classes import Flags
from db.engines.store import in_chunks
from db.schema.tables import Tile, TileTally
from db.schema.vocabulary import Split, TileState
from db.tiles.lookups import ROWS_AT_ONCE
from db.tiles.rounds import CellArea, pool_of

Ids = NDArray[np.int64]
Keys = NDArray[np.uint64]

_KEY = func.substr(Tile.content_hash, 1, 16)
_ANSWERED = (TileState.PAINTING, TileState.HELD, TileState.COMPLETE)
_POOL, _POSITIVE, _NEGATIVE, _IN_ROUND, _NOT_TRAIN = range(5)
_COLUMNS = np.dtype([("id", "i8"), ("key", "u8"), ("shuffle", "i8"), ("role", "i1"), ("cell", "f8", 3)])


def picture_key(content_hash: str) -> int:
    return int(content_hash[:16], 16)


@dataclass(frozen=True)
class Survey:
    """The flags hold for train tiles only: nothing that is said of val and test tiles steers a search."""

    ids: Ids
    keys: Keys
    shuffles: NDArray[np.int64]
    cells: NDArray[np.float64]
    """Flight, column and row, or NaN."""
    is_train: Flags
    in_pool: Flags
    positive: Flags
    """From its votes on, as painting takes far longer."""
    negative: Flags


def read_survey(session: Session) -> Survey:
    role = case(
        (Tile.split != Split.TRAIN, _NOT_TRAIN),
        (Tile.state == TileState.POOL, _POOL),
        (Tile.positive & Tile.state.in_(_ANSWERED), _POSITIVE),
        (Tile.state == TileState.COMPLETE, _NEGATIVE),
        else_=_IN_ROUND,
    )
    wanted = select(Tile.id, _KEY, Tile.shuffle, role, Tile.flight_id, Tile.cell_column, Tile.cell_row)
    rows = session.connection().execute(wanted.execution_options(yield_per=ROWS_AT_ONCE))
    tiles = np.fromiter(((row[0], picture_key(row[1]), row[2], row[3], row[4:]) for row in rows), _COLUMNS)
    roles = tiles["role"]
    flags = roles != _NOT_TRAIN, roles == _POOL, roles == _POSITIVE, roles == _NEGATIVE
    return Survey(tiles["id"], tiles["key"], tiles["shuffle"], tiles["cell"], *flags)


def train_pool(session: Session, flight_id: int, area: CellArea | None) -> tuple[Ids, Keys]:
    wanted = pool_of(flight_id, area).where(Tile.split == Split.TRAIN).with_only_columns(Tile.id, _KEY)
    rows = session.connection().execute(wanted.execution_options(yield_per=ROWS_AT_ONCE))
    tiles = np.fromiter(((tile_id, picture_key(key)) for tile_id, key in rows), _COLUMNS.descr[:2])
    return tiles["id"], tiles["key"]


def positive_ids(session: Session, most: int) -> Sequence[int]:
    found = select(Tile.id).where(Tile.state.in_(_ANSWERED), Tile.split == Split.TRAIN, Tile.positive)
    return session.scalars(found.order_by(Tile.shuffle, Tile.id).limit(most)).all()


def count_train(session: Session) -> list[int]:
    """As `Survey.in_pool`, `positive` and `negative`, and quick however many tiles there are."""
    train = select(func.coalesce(func.sum(TileTally.tiles), 0)).where(TileTally.split == Split.TRAIN)
    positive = train.where(TileTally.positive, TileTally.state.in_(_ANSWERED))
    negative = train.where(~TileTally.positive, TileTally.state == TileState.COMPLETE)
    in_pool = train.where(TileTally.state == TileState.POOL)
    return [int(session.scalars(kind).one()) for kind in (in_pool, positive, negative)]


def count_and_newest(session: Session) -> tuple[int, int]:
    """Ids are never reused, so this changes whenever a tile comes or goes."""
    count = session.scalar(select(func.sum(TileTally.tiles)))
    return int(count or 0), session.scalar(select(func.max(Tile.id))) or 0


def tiles_in_order(session: Session, tile_ids: Sequence[int]) -> list[Tile]:
    """Those that still exist."""
    found = {
        tile.id: tile
        for ids in in_chunks(tile_ids)
        for tile in session.scalars(select(Tile).where(Tile.id.in_(ids)))
    }
    return [found[tile_id] for tile_id in tile_ids if tile_id in found]
