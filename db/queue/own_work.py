"""Finding one person's work again. Each function gives up to `limit` rows."""

from collections.abc import Sequence

from sqlalchemy import Row, exists, select
from sqlalchemy.orm import Session

from db.queue.eligibility import SKIPPED, has_assignment
from db.schema.tables import Annotation, Assignment, Draft, Flag, Tile
from db.schema.vocabulary import Stage, TileState
from db.tiles.rounds import open_round_id


def answers_this_round(session: Session, user_id: int, limit: int) -> Sequence[Row[Annotation, Tile]]:
    """The newest first."""
    return session.execute(
        select(Annotation, Tile)
        .join(Tile, Tile.id == Annotation.tile_id)
        .join(Assignment, (Assignment.tile_id == Tile.id) & (Assignment.annotation_id == Annotation.id))
        .where(Annotation.user_id == user_id, Annotation.round_id == open_round_id(session))
        .order_by(Annotation.id.desc())
        .limit(limit)
    ).all()


def open_flags(session: Session, user_id: int, limit: int) -> Sequence[Row[Tile, bool]]:
    """The tiles whose flag awaits a lead, and whether they are for this person to paint."""
    handed = (Tile.masks_wanted > 0) | Assignment.annotation_id.is_not(None) | Assignment.gold.is_not(None)
    flags = select(Tile, has_assignment(user_id, Stage.MASK, handed)).join(Flag, Flag.tile_id == Tile.id)
    theirs = flags.where(Tile.flagged, Flag.user_id == user_id, ~Flag.dismissed)
    return session.execute(theirs.order_by(Flag.id.desc()).limit(limit)).all()


def skipped_tiles(session: Session, user_id: int, limit: int) -> Sequence[Row[Tile, Stage]]:
    """Those skipped in this round and left without an answer, or without the revision asked for."""
    flagged = exists().where(Flag.tile_id == Tile.id, Flag.user_id == user_id, ~Flag.dismissed)
    owed = Assignment.annotation_id.is_(None) | Assignment.sent_back_with.is_not(None)
    skips = select(Tile, Assignment.stage).join(Assignment, Assignment.tile_id == Tile.id)
    theirs = skips.where(Assignment.user_id == user_id, SKIPPED, owed, ~flagged)
    return session.execute(
        theirs.where(Tile.state != TileState.EXCLUDED).order_by(Tile.id).limit(limit)
    ).all()


def drafted_tiles(session: Session, user_id: int, limit: int) -> Sequence[Row[Tile, int]]:
    """With their drafts' versions, the newest first."""
    drafts = select(Tile, Draft.version).join(Draft, Draft.tile_id == Tile.id)
    theirs = drafts.where(Draft.user_id == user_id, Draft.stage == Stage.MASK, Draft.saved_at > 0)
    return session.execute(theirs.order_by(Draft.saved_at.desc()).limit(limit)).all()
