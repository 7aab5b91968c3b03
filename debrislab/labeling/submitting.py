"""Taking in what the editor sends: answers and drafts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, StrictBool, TypeAdapter

from consensus.classes import NO_DATA, Mask, is_debris, with_no_data
from consensus.errors import DebrislabError, NotFound
from consensus.runs import from_runs
from db.column_types import ID_LIMIT
from db.engines.store import Session
from db.history.steps import Journal
from db.queue import annotations, claims, waiting_answers
from db.queue.drafts import store_draft
from db.queue.tickets import TICKET_PATTERN, Ticket, honour, read_ticket, tile_of
from db.review import decisions
from db.schema.project_record import project_record
from db.schema.tables import Tile, User, WaitingAnswer
from db.schema.vocabulary import ChangeKind, DecisionKind, Split, Stage, StepKind
from db.tiles.records import get_tile
from debrislab.labeling.revisions import OwnWork, Seen
from debrislab.labeling.tasks import require_given
from debrislab.project.opening import OpenProject
from imagery.images import read_valid

MAX_NOTE_LENGTH = 1000
Seconds = Annotated[float, Field(ge=0, le=10**7, allow_inf_nan=False)]
TicketText = Annotated[str, Field(pattern=TICKET_PATTERN)]
Runs = Annotated[
    list[Annotated[int, Field(strict=True, ge=0, le=2**24)]], Field(fail_fast=True, max_length=2 * 1024**2)
]


class _Answer(BaseModel):
    id: str = Field(pattern="^[0-9a-f]{32}$")
    tile: int = Field(ge=1, lt=ID_LIMIT)
    ticket: TicketText | None = None
    seconds: Seconds = 0


class Vote(_Answer):
    kind: Literal["vote"]
    positive: StrictBool
    based_on: Seen | None = None
    """Unsent work that an earlier version left in a browser names nothing, and is taken as it is."""


class Painting(_Answer):
    kind: Literal["mask"]
    runs: Runs
    based_on: Seen | None = None
    draft_version: int | None = None


class Correction(_Answer):
    kind: Literal["correction"]
    runs: Runs
    basis: str
    draft_version: int | None = None


class Skip(_Answer):
    kind: Literal["skip"]
    stage: Literal[Stage.VOTE, Stage.MASK]


class Flagging(_Answer):
    kind: Literal["flag"]
    reason: Literal["cloud", "blur", "other"]
    note: str = Field("", max_length=MAX_NOTE_LENGTH)


class Unflagging(_Answer):
    kind: Literal["unflag"]


Answer = Annotated[Vote | Painting | Correction | Skip | Flagging | Unflagging, Field(discriminator="kind")]
_ANSWER = TypeAdapter[Answer](Answer)


class NewDraft(BaseModel):
    stage: Literal[Stage.MASK, Stage.CORRECTION]
    runs: Runs
    seconds: Seconds = 0
    version: int
    based_on: Seen | None = None
    ticket: TicketText | None = None


@dataclass(frozen=True)
class _Checked:
    answer: Answer
    ticket: Ticket | None
    tile_id: int | None
    """None if no tile has the ticket's pixels."""
    mask: Mask | None


def submit(project: OpenProject, user: User, answers: Sequence[Answer]) -> None:
    """Stores all or none. An answer sent again is stored once; an outdated one is a `Conflict`."""
    # Checked and decoded first, so that nobody waits for the write lock meanwhile.
    with project.store.read() as session:
        checked = [_check(project, session, user, answer) for answer in answers]
    with project.store.write() as session:
        for one in checked:
            if annotations.take_receipt(session, user.id, one.answer.id):
                _require_up_to_date(session, user, one)
                _store(session, user, one)


def adopt_waiting_answers(project: OpenProject) -> None:
    """Gives the tiles that have come back the answers that were waiting for them."""
    with project.store.read() as session:
        waiting_ids = waiting_answers.those_with_tile(session)
    for waiting_id in waiting_ids:
        # Nobody could check it when it came. One that is refused now stays where it is.
        with suppress(DebrislabError), project.store.write_politely() as session:
            if waiting := session.get(WaitingAnswer, waiting_id):
                user = session.get_one(User, waiting.user_id)
                _store(session, user, _check(project, session, user, _ANSWER.validate_python(waiting.answer)))
                session.delete(waiting)


def _check(project: OpenProject, session: Session, user: User, answer: Answer) -> _Checked:
    ticket, tile = _locate(session, user, answer.tile, answer.ticket)
    painted = (
        _mask_on(project, tile, answer.runs) if tile and isinstance(answer, Painting | Correction) else None
    )
    return _Checked(answer, ticket, tile.id if tile else None, painted)


def _locate(
    session: Session, user: User, tile_id: int, text: str | None
) -> tuple[Ticket | None, Tile | None]:
    if text is None:
        return None, get_tile(session, tile_id)
    ticket = read_ticket(text, project_record(session).ticket_key, user)
    return ticket, tile_of(session, ticket, tile_id)


def _require_up_to_date(session: Session, user: User, checked: _Checked) -> None:
    answer, mask = checked.answer, checked.mask
    if checked.tile_id is None or not isinstance(answer, Vote | Painting | Correction):
        return
    work = OwnWork(session, user.id, get_tile(session, checked.tile_id), Stage(answer.kind))
    if isinstance(answer, Vote):
        if answer.based_on:
            work.require_answer_seen(answer.based_on, annotations.vote_digest(answer.positive))
            if not answer.positive:
                work.require_no_debris_painted()
        return
    assert mask is not None
    # A version above the stored one comes from before a backup was restored.
    is_behind = answer.draft_version is not None and answer.draft_version < work.draft_version
    _require_mask_up_to_date(work, mask, answer.based_on if isinstance(answer, Painting) else None, is_behind)
    if isinstance(answer, Painting) and answer.based_on and is_debris(mask).any():
        work.require_vote_kept(answer.based_on)


def _require_mask_up_to_date(work: OwnWork, mask: Mask, seen: Seen | None, is_behind: bool) -> None:
    """Submitting moves the draft's version on, which is all there is to go by without `seen`."""
    if is_behind:
        work.require_no_other_strokes(mask)
    if seen:
        work.require_answer_seen(seen, annotations.mask_digest(mask))
    elif is_behind and not work.has_strokes:
        raise work.answered_since()


def _store(session: Session, user: User, checked: _Checked) -> None:
    answer, ticket, mask = checked.answer, checked.ticket, checked.mask
    tile = get_tile(session, checked.tile_id) if checked.tile_id else None
    if tile is None or (ticket and not _is_for(ticket, answer, tile)):
        if ticket and not isinstance(answer, Skip):
            waiting_answers.keep_waiting(session, user.id, ticket.content_hash, answer.model_dump())
        return
    if ticket:
        honour(session, ticket, tile, user.id)
    match answer:
        case Vote():
            require_given(session, user, tile.id, Stage.VOTE)
            annotations.add_vote(session, tile, user.id, answer.positive, answer.seconds, answer.id)
        case Painting() if mask is not None:
            require_given(session, user, tile.id, Stage.MASK)
            annotations.add_mask(session, tile, user.id, mask, answer.seconds, answer.id)
            store_draft(session, user.id, tile.id, Stage.MASK, None)
        case Correction():
            require_given(session, user, tile.id, Stage.CORRECTION)
            seen = decisions.answers_as_seen(session, tile, answer.basis)
            decision = decisions.decide(session, seen, user.id, DecisionKind.PAINTED, mask)
            journal = Journal(StepKind.DECIDE, user.id, actions=[DecisionKind.PAINTED])
            journal.note(session, ChangeKind.DECIDED, tile.id, row_id=decision.id)
            store_draft(session, user.id, tile.id, Stage.CORRECTION, None)
        case Skip():
            annotations.skip(session, tile, answer.stage, user.id)
        case Flagging():
            voted = claims.find_assignment(session, tile.id, Stage.VOTE, user.id)
            require_given(session, user, tile.id, Stage.VOTE if voted else Stage.MASK)
            annotations.add_flag(session, tile, user.id, answer.reason, answer.note)
        case Unflagging():
            annotations.take_back_flags(session, tile, user.id)


def _is_for(ticket: Ticket, answer: Answer, tile: Tile) -> bool:
    """A mask that began from a pre-label must not score models, if its tile comes back as val or test."""
    may_follow_model = ticket.prelabel_id and isinstance(answer, Painting) and tile.id != answer.tile
    return tile.content_hash == ticket.content_hash and not (
        may_follow_model and tile.split is not Split.TRAIN
    )


def save_draft(project: OpenProject, user: User, tile_id: int, new: NewDraft) -> int:
    with project.store.read() as session:
        ticket, tile = _locate(session, user, tile_id, new.ticket)
    if tile is None or tile.id != tile_id:
        raise NotFound(
            "The project no longer has this tile: its imagery was removed, or a backup that lacks it was "
            "restored. Submit it to keep it."
        )
    mask = _mask_on(project, tile, new.runs)
    with project.store.write() as session:
        tile = get_tile(session, tile_id)
        if ticket:
            honour(session, ticket, tile, user.id)
        require_given(session, user, tile_id, new.stage)
        work = OwnWork(session, user.id, tile, new.stage)
        is_behind = (
            new.version != work.draft_version if work.has_strokes else new.version < work.draft_version
        )
        _require_mask_up_to_date(work, mask, new.based_on, is_behind)
        is_submitted = work.answer and work.answer.digest == annotations.mask_digest(mask)
        return store_draft(session, user.id, tile_id, new.stage, None if is_submitted else mask, new.seconds)


def checked_mask(
    project: OpenProject, tile_id: int, runs: Sequence[int], *, own_no_data: bool = False
) -> Mask:
    """`own_no_data` lets the mask say no-data where the tile has pixels, as one made from imports can."""
    with project.store.read() as session:
        tile = get_tile(session, tile_id)
    return _mask_on(project, tile, runs, own_no_data=own_no_data)


def _mask_on(project: OpenProject, tile: Tile, runs: Sequence[int], *, own_no_data: bool = False) -> Mask:
    mask, valid = from_runs(runs, (tile.height, tile.width)), read_valid(project.tile_path(tile.content_hash))
    if not own_no_data and np.any(mask[valid] == NO_DATA):
        raise DebrislabError(
            "The mask says no-data where the tile has pixels. Reload the page and send it again."
        )
    return with_no_data(mask, valid)
