"""Storing what annotators send, and finding their own work again."""

import hashlib
import time
from collections.abc import Sequence

from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import Session

from consensus.classes import Mask, is_debris
from db.models.exported_prelabels import exported_prelabel_ids
from db.queue.claims import ensure_assignment, find_assignment
from db.review.tile_state import refresh_tile
from db.schema.packing import pack
from db.schema.project_record import rules_in_force
from db.schema.tables import Annotation, Assignment, Flag, Receipt, Tile, User
from db.schema.vocabulary import UNFINISHED, Stage, TileState
from db.tiles.rounds import open_round_id

_RECEIPT = select(Receipt.user_id).filter_by(
    user_id=bindparam("person"), submission_id=bindparam("submission")
)


def take_receipt(session: Session, user_id: int, submission_id: str) -> bool:
    """False if this submission has been stored before."""
    if session.scalar(_RECEIPT, {"person": user_id, "submission": submission_id}):
        return False
    session.add(Receipt(user_id=user_id, submission_id=submission_id))
    return True


def mask_digest(mask: Mask) -> str:
    return hashlib.sha256(mask.tobytes()).hexdigest()[:32]


def vote_digest(positive: bool) -> str:
    return str(positive)


def add_vote(
    session: Session,
    tile: Tile,
    user_id: int,
    positive: bool,
    seconds: float,
    submission_id: str | None = None,
) -> Annotation:
    vote = Annotation(stage=Stage.VOTE, positive=positive, digest=vote_digest(positive), seconds=seconds)
    return _add(session, tile, user_id, vote, submission_id)


def add_mask(
    session: Session,
    tile: Tile,
    user_id: int,
    mask: Mask,
    seconds: float | None,
    submission_id: str | None = None,
) -> Annotation:
    """`seconds` is None for an imported mask."""
    positive = bool(is_debris(mask).any())
    answer = Annotation(
        stage=Stage.MASK, positive=positive, digest=mask_digest(mask), mask=pack(mask), seconds=seconds
    )
    return _add(session, tile, user_id, answer, submission_id)


def _add(
    session: Session, tile: Tile, user_id: int, answer: Annotation, submission_id: str | None
) -> Annotation:
    answer.submission_id = submission_id
    assignment = ensure_assignment(session, tile, answer.stage, user_id)
    answer.tile_id, answer.user_id, answer.round_id = tile.id, user_id, open_round_id(session)
    if answer.seconds is None:
        assignment.gold = None
        # The files can't tell whether it was painted over that pre-label, so it is taken to be.
        if exported := exported_prelabel_ids(session, tile.id):
            answer.prelabel_id = assignment.prelabel_id = exported[-1]
    else:
        answer.prelabel_id, answer.gold = assignment.prelabel_id, assignment.gold
        answer.prelabel_lost = assignment.prelabel_lost
        session.get_one(User, user_id).active_at = time.time()
    session.add(answer)
    session.flush()
    assignment.annotation_id = answer.id
    assignment.claimed_until = assignment.skipped_round_id = None
    if not assignment.gold:
        awaited = tile.state in (TileState.POOL, *UNFINISHED)
        refresh_tile(session, tile)
        # Only an answer fixes a tile's N: one that a lower setting finished goes on if it is raised again.
        if awaited and tile.state not in UNFINISHED and tile.annotators is None:
            tile.annotators = rules_in_force(session).annotators_per_tile
    return answer


def set_withdrawn(session: Session, answer: Annotation, withdrawn: bool) -> None:
    """The person's newest revision that is not withdrawn then counts. The caller refreshes the tile."""
    answer.withdrawn = withdrawn
    theirs = {"tile_id": answer.tile_id, "stage": answer.stage, "user_id": answer.user_id}
    revisions = select(Annotation).filter_by(**theirs, withdrawn=False)
    newest = session.scalar(revisions.order_by(Annotation.id.desc()).limit(1))
    assignment = session.get_one(Assignment, theirs)
    assignment.annotation_id, assignment.gold = (newest.id, newest.gold) if newest else (None, None)


def skip(session: Session, tile: Tile, stage: Stage, user_id: int) -> None:
    """Frees the slot. The tile is not offered to this person again until the next round."""
    if assignment := find_assignment(session, tile.id, stage, user_id):
        assignment.claimed_until, assignment.skipped_round_id = None, open_round_id(session)


def add_flag(session: Session, tile: Tile, user_id: int, reason: str, note: str) -> None:
    session.add(Flag(tile_id=tile.id, user_id=user_id, reason=reason, note=note))
    # Someone who can't judge a tile can't paint it either.
    for stage in (Stage.VOTE, Stage.MASK):
        ensure_assignment(session, tile, stage, user_id)
        skip(session, tile, stage, user_id)
    refresh_tile(session, tile)


def flags_by(session: Session, tile: Tile, user_id: int) -> Sequence[Flag]:
    """Those that are neither dismissed nor taken back."""
    return session.scalars(select(Flag).filter_by(tile_id=tile.id, user_id=user_id, dismissed=False)).all()


def take_back_flags(session: Session, tile: Tile, user_id: int) -> None:
    """The tile is offered to this person again. A decision that a lead has made meanwhile stays."""
    if flags := flags_by(session, tile, user_id):
        for flag in flags:
            flag.dismissed = True
        for stage in (Stage.VOTE, Stage.MASK):
            ensure_assignment(session, tile, stage, user_id).skipped_round_id = None
        refresh_tile(session, tile)


def own_answer(session: Session, tile_id: int, stage: Stage, user_id: int) -> Annotation | None:
    assignment = find_assignment(session, tile_id, stage, user_id)
    return (
        session.get(Annotation, assignment.annotation_id) if assignment and assignment.annotation_id else None
    )


def tiles_finished_since(session: Session, moment: float, annotators_per_tile: int) -> Sequence[int]:
    """Those that an answer finished after `moment`, under this N."""
    answered = exists().where(Annotation.tile_id == Tile.id, Annotation.created_at > moment)
    return session.scalars(select(Tile.id).where(Tile.annotators == annotators_per_tile, answered)).all()
