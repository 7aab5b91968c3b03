"""Masks that are scored against their tile's label, each with the score that was last worked out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Select, String, cast, exists, literal, select
from sqlalchemy.orm import Session

from consensus.classes import Mask
from db.schema.packing import unpack
from db.schema.tables import Annotation, Assignment, LabelScore, Prelabel, Tile
from db.schema.vocabulary import GoldUse, Split, Stage, TileState
from db.tiles.check_sample import WOULD_SKEW_SCORES


@dataclass(frozen=True)
class Scored:
    table: type[Prelabel] | type[Annotation] | None
    """None for an empty mask."""
    row_id: int
    author_id: int
    """The model, or the person."""
    tile: Tile
    subject: str
    last: LabelScore | None

    def mask(self, session: Session) -> Mask:
        if self.table is None:
            return np.zeros((self.tile.height, self.tile.width), np.uint8)
        return unpack(session.scalar(select(self.table.mask).where(self.table.id == self.row_id)), self.tile)


def split_predictions(session: Session, model_ids: Sequence[int], split: Split) -> list[Scored]:
    """On that split's tiles that are complete now."""
    rows = select(Prelabel.id, Prelabel.model_id, Tile).join_from(Prelabel, Tile)
    rows = rows.where(Prelabel.model_id.in_(model_ids), Tile.split == split, Tile.state == TileState.COMPLETE)
    rows = rows.where(~WOULD_SKEW_SCORES)
    return _with_last_scores(session, Prelabel, rows, literal("model ") + cast(Prelabel.model_id, String))


def gold_masks(session: Session) -> list[Scored]:
    """The unseen checks, on tiles that are still gold."""
    rows = (
        select(Annotation.id, Annotation.user_id, Tile)
        .select_from(Assignment)
        .join(Annotation, Annotation.id == Assignment.annotation_id)
        .join(Tile, Tile.id == Assignment.tile_id)
        .where(Assignment.gold == GoldUse.CHECK, Assignment.stage == Stage.MASK, Tile.gold, Tile.settled)
    )
    return _with_last_scores(session, Annotation, rows, literal("answer ") + cast(Annotation.id, String))


def empty_masks(session: Session, flight_id: int) -> list[Scored]:
    """On a flight's complete cells that may hold debris. What an empty mask misses is the label's area."""
    painted = Tile.positive | exists().where(Annotation.tile_id == Tile.id, Annotation.stage == Stage.MASK)
    rows = select(literal(0), literal(0), Tile).where(Tile.flight_id == flight_id, Tile.cell_row.is_not(None))
    return _with_last_scores(
        session, None, rows.where(Tile.state == TileState.COMPLETE, painted), literal("empty")
    )


def _with_last_scores(
    session: Session,
    table: type[Prelabel] | type[Annotation] | None,
    rows: Select[*tuple[Any, ...]],
    subject: ColumnElement[str],
) -> list[Scored]:
    is_last = (LabelScore.tile_id == Tile.id) & (LabelScore.subject == subject)
    joined = rows.add_columns(subject, LabelScore).outerjoin(LabelScore, is_last).order_by((table or Tile).id)
    return [Scored(table, *row) for row in session.execute(joined)]
