"""The check sample: the draws of each flight, and the tiles that they picked."""

import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from sqlalchemy import delete, exists, func, insert, select
from sqlalchemy.orm import Session, aliased

from consensus.classes import Flags
from consensus.estimates import Draw, Population
from consensus.sampling import Ids
from db.schema.tables import CheckDraw, CheckTile, Tile
from db.schema.vocabulary import FINISHED, Split, TileState

IS_SAMPLED = exists().where(CheckTile.tile_id == Tile.id)
_OF_ITS_DRAW = aliased(CheckTile)
_LEAST_CHANCE = select(func.min(_OF_ITS_DRAW.chance)).where(_OF_ITS_DRAW.draw_id == CheckTile.draw_id)
WOULD_SKEW_SCORES = (Tile.split != Split.TRAIN) & IS_SAMPLED.where(
    CheckTile.chance * (Tile.shuffle % 1000) > 1000 * _LEAST_CHANCE.scalar_subquery()
)
"""A draw favours the tiles where a model sees debris. Without these, it is an even one of val and test."""


def tiles_that_would_skew_scores(session: Session) -> set[int]:
    return set(
        session.scalars(select(Tile.id).where(Tile.id.in_(select(CheckTile.tile_id)), WOULD_SKEW_SCORES))
    )


def count_usable(session: Session, split: Split) -> tuple[int, int]:
    """Of a split's complete tiles that a model learns from or is scored on: all, and those with debris."""
    usable = Tile.state == TileState.COMPLETE, Tile.split == split, ~WOULD_SKEW_SCORES
    tiles, positives = session.execute(
        select(func.count(), func.count().filter(Tile.positive)).where(*usable)
    ).one()
    return tiles, positives


def is_sampled(session: Session, tile: Tile) -> bool:
    return session.get(CheckTile, tile.id) is not None


def flight_population(session: Session, flight_id: int) -> tuple[Population, Flags]:
    """Its tiles but for plain images, and which of them are excluded."""
    columns = Tile.id, Tile.state.in_(FINISHED), Tile.state == TileState.EXCLUDED
    rows = select(*columns).where(Tile.flight_id == flight_id, Tile.cell_column.is_not(None))
    table = np.array([tuple(row) for row in session.execute(rows.order_by(Tile.id))], np.int64).reshape(-1, 3)
    return Population(table[:, 0], table[:, 1] > 0), table[:, 2] > 0


def draw_ids(session: Session, flight_id: int) -> list[int]:
    return list(session.scalars(select(CheckDraw.id).filter_by(flight_id=flight_id).order_by(CheckDraw.id)))


def flight_draws(session: Session, flight_id: int) -> list[Draw]:
    draws = []
    for draw_id in draw_ids(session, flight_id):
        row = session.get_one(CheckDraw, draw_id)
        picks = session.scalars(
            select(CheckTile).filter_by(draw_id=draw_id).order_by(CheckTile.tile_id)
        ).all()
        picked, chances = np.array([one.tile_id for one in picks], np.int64), [one.chance for one in picks]
        draws.append(Draw(_unpack(row.frame), _unpack(row.known), picked, np.array(chances), row.size))
    return draws


def add_draw(session: Session, flight_id: int, step_id: int, draw: Draw) -> None:
    packed = {"frame": _pack(draw.frame), "known": _pack(draw.known)}
    row = CheckDraw(flight_id=flight_id, step_id=step_id, size=draw.size, **packed)
    session.add(row)
    session.flush()
    picks = zip(draw.picked.tolist(), draw.chances.tolist(), strict=True)
    rows = [{"tile_id": tile_id, "draw_id": row.id, "chance": chance} for tile_id, chance in picks]
    session.execute(insert(CheckTile), rows)


def delete_draws_of_step(session: Session, step_id: int) -> None:
    draws = select(CheckDraw.id).filter_by(step_id=step_id)
    session.execute(delete(CheckTile).where(CheckTile.draw_id.in_(draws)))
    session.execute(delete(CheckDraw).filter_by(step_id=step_id))


def tile_names(session: Session, tile_ids: Sequence[int]) -> Sequence[str]:
    return session.scalars(select(Tile.name).where(Tile.id.in_(tile_ids)).order_by(Tile.id)).all()


def sampled_states(session: Session, flight_id: int) -> Counter[TileState]:
    # Counted here: asked to group or filter, the database would go through all of the flight's tiles.
    states = select(Tile.flight_id, Tile.state).where(Tile.id.in_(select(CheckTile.tile_id)))
    return Counter(state for flight, state in session.execute(states) if flight == flight_id)


def positives_among_random(session: Session, flight_id: int) -> tuple[int, int]:
    """Of the complete val and test tiles, which no model chose: how many hold debris, and how many in all."""
    random = Tile.state == TileState.COMPLETE, Tile.split != Split.TRAIN, ~IS_SAMPLED
    counts = select(func.count().filter(Tile.positive), func.count()).where(
        Tile.flight_id == flight_id, *random
    )
    positive, total = session.execute(counts).one()
    return positive, total


def _pack(ids: Ids) -> bytes:
    """The steps between ascending ids, deflated."""
    return zlib.compress(np.diff(ids, prepend=0).astype("<i8").tobytes())


def _unpack(packed: bytes) -> Ids:
    return np.cumsum(np.frombuffer(zlib.decompress(packed), "<i8"), dtype=np.int64)
