"""The tiles that a ridge learns from."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.schema.tables import Tile
from db.schema.vocabulary import Split, TileState

MOST_POSITIVES, MOST_NEGATIVES = 150, 200
NEGATIVES_A_POSITIVE = 12

_LEARNABLE = (Tile.state == TileState.COMPLETE) & (Tile.split == Split.TRAIN)


class LessonTile(NamedTuple):
    id: int
    basis: str
    positive: bool


def lesson_tiles(session: Session) -> list[LessonTile]:
    """A bounded sample of the complete train tiles, which changes little as more are finished."""

    def first(most: int, positive: bool) -> list[LessonTile]:
        rows = select(Tile.id, Tile.basis, Tile.positive).where(_LEARNABLE, Tile.positive == positive)
        return [LessonTile(*row) for row in session.execute(rows.order_by(Tile.shuffle).limit(most))]

    positives = first(MOST_POSITIVES, True)
    return positives + first(min(MOST_NEGATIVES, NEGATIVES_A_POSITIVE * len(positives)), False)


def labels_stand(session: Session, lesson: Collection[LessonTile]) -> bool:
    """Whether each is still a complete train tile, with the label that it had."""
    rows = select(Tile.id, Tile.basis, Tile.positive, _LEARNABLE).where(Tile.id.in_(one.id for one in lesson))
    return set(map(tuple, session.execute(rows))) == {(*one, True) for one in lesson}


def blocks_of_opened(session: Session) -> dict[str, str]:
    """The ground block of each tile that a training set may hold, by its name."""
    return dict(session.execute(select(Tile.name, Tile.block).where(Tile.opened)).all())
