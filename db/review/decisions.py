"""What leads decide about tiles."""

import time
from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from consensus.classes import Mask
from consensus.errors import DebrislabError, Outdated
from db.review.answers import TileAnswers, tile_answers
from db.review.tile_state import refresh_tile
from db.schema.packing import pack_sealed
from db.schema.tables import Assignment, Decision, Flag, Tile
from db.schema.vocabulary import UNFINISHED, DecisionKind


def answers_as_seen(session: Session, tile: Tile, basis: str) -> TileAnswers:
    """The tile's answers, provided they are still those that the lead had on screen."""
    answers = tile_answers(session, tile)
    if answers.basis != basis.partition(".")[0]:  # What follows the dot is about merging them.
        raise Outdated(
            f"Tile {tile.name} changed while you had it open: a new answer or flag came in, or another lead "
            "decided. Nothing was overwritten. Look at it again."
        )
    return answers


def decide(
    session: Session,
    answers: TileAnswers,
    user_id: int,
    kind: DecisionKind,
    mask: Mask | None = None,
    about_user_ids: Sequence[int] = (),
    comment: str = "",
) -> Decision:
    # Imported final labels were not made from anyone's answers here, so no revision reopens them.
    grounds = [] if kind is DecisionKind.IMPORTED else answers.grounds
    decision = Decision(
        tile_id=answers.tile.id,
        user_id=user_id,
        kind=kind,
        stage=answers.stage,
        annotation_ids=[answer.id for answer in grounds],
        about_user_ids=list(about_user_ids),
        comment=comment,
        mask=None if mask is None else pack_sealed(mask, answers.tile.id),
    )
    session.add(decision)
    session.flush()
    answers.tile.opened = True
    _clear_skips(session, answers.tile, about_user_ids)
    refresh_tile(session, answers.tile)
    return decision


def undo(session: Session, answers: TileAnswers, user_id: int) -> Decision:
    """Puts the decision before it, if there is one, back in force."""
    if answers.decision is None:
        raise DebrislabError(f"Tile {answers.tile.name} has no decision to undo.")
    answers.decision.undone_at, answers.decision.undone_by_id = time.time(), user_id
    refresh_tile(session, answers.tile)
    return answers.decision


def dismiss_flags(session: Session, answers: TileAnswers) -> Sequence[Flag]:
    """The tile is usable after all: those who flagged it are offered it again."""
    for flag in answers.undismissed:
        flag.dismissed = True
    _clear_skips(session, answers.tile, [flag.user_id for flag in answers.undismissed])
    refresh_tile(session, answers.tile)
    return answers.undismissed


def decisions_on(session: Session, tile: Tile) -> Sequence[Decision]:
    return session.scalars(select(Decision).where(Decision.tile_id == tile.id).order_by(Decision.id)).all()


def begun_and_not_sent_back(session: Session) -> Sequence[Tile]:
    sent_back = select(Assignment.tile_id).where(Assignment.sent_back_with.is_not(None))
    begun = select(Tile).where(Tile.state.in_(UNFINISHED), Tile.opened, Tile.id.not_in(sent_back))
    return session.scalars(begun.order_by(Tile.id)).all()


def all_decisions(session: Session) -> list[tuple[Decision, str]]:
    """With their tiles' names."""
    rows = session.execute(select(Decision, Tile.name).join(Tile).order_by(Decision.id))
    return [(decision, name) for decision, name in rows]


def _clear_skips(session: Session, tile: Tile, user_ids: Sequence[int]) -> None:
    theirs = update(Assignment).where(Assignment.tile_id == tile.id, Assignment.user_id.in_(user_ids))
    session.execute(theirs.values(skipped_round_id=None))
