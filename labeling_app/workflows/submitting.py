"""Taking in what the editor sends: answers and drafts."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, StrictBool

from consensus.classes import NO_DATA, Mask, with_no_data
from consensus.errors import DebrislabError
from consensus.runs import from_runs
from db import annotations, decisions, queue
from db.drafts import find_draft, store_draft
from db.store import Session
from db.tables import Draft, Tile, User
from db.tiles import get_tile
from db.vocabulary import DecisionKind, Stage
from labeling_app.workflows.project import Project
from labeling_app.workflows.tasks import require_given

MAX_NOTE_LENGTH = 1000
Seconds = Annotated[float, Field(ge=0, le=10**7, allow_inf_nan=False)]
Runs = Annotated[list[Annotated[int, Field(strict=True, ge=0, le=2**24)]], Field(fail_fast=True)]


class _Answer(BaseModel):
    id: str = Field(pattern="^[0-9a-f]{32}$")
    tile: int = Field(ge=1, lt=2**31)
    seconds: Seconds = 0


class Vote(_Answer):
    kind: Literal["vote"]
    positive: StrictBool


class Painting(_Answer):
    kind: Literal["mask"]
    runs: Runs


class Correction(_Answer):
    kind: Literal["correction"]
    runs: Runs
    basis: str


class Skip(_Answer):
    kind: Literal["skip"]
    stage: Literal[Stage.VOTE, Stage.MASK]


class Flagging(_Answer):
    kind: Literal["flag"]
    reason: Literal["cloud", "blur", "other"]
    note: str = Field("", max_length=MAX_NOTE_LENGTH)


Answer = Annotated[Vote | Painting | Correction | Skip | Flagging, Field(discriminator="kind")]


class NewDraft(BaseModel):
    stage: Literal[Stage.MASK, Stage.CORRECTION]
    runs: Runs
    seconds: Seconds = 0
    version: int


class DraftConflict(DebrislabError):
    def __init__(self, draft: Draft | None, tile: Tile) -> None:
        super().__init__("This tile was saved from another tab or computer since you opened it.")
        self.draft, self.tile = draft, tile


def submit(project: Project, user: User, answers: Sequence[Answer]) -> None:
    """Stores all or none. An answer sent again is stored once."""
    # Decoded first, so that nobody waits for the write lock meanwhile.
    masks = [
        checked_mask(project, answer.tile, answer.runs) if isinstance(answer, Painting | Correction) else None
        for answer in answers
    ]
    with project.store.write() as session:
        for answer, mask in zip(answers, masks, strict=True):
            if annotations.take_receipt(session, user.id, answer.id):
                _store(session, user, answer, mask)


def _store(session: Session, user: User, answer: Answer, mask: Mask | None) -> None:
    match answer:
        case Vote():
            tile = require_given(session, user, answer.tile, Stage.VOTE)
            annotations.add_vote(session, tile, user.id, answer.positive, answer.seconds)
        case Painting() if mask is not None:
            tile = require_given(session, user, answer.tile, Stage.MASK)
            annotations.add_mask(session, tile, user.id, mask, answer.seconds)
            store_draft(session, user.id, tile.id, Stage.MASK, None)
        case Correction():
            tile = require_given(session, user, answer.tile, Stage.CORRECTION)
            seen = decisions.answers_as_seen(session, tile, answer.basis)
            decisions.decide(session, seen, user.id, DecisionKind.PAINTED, mask)
            store_draft(session, user.id, tile.id, Stage.CORRECTION, None)
        case Skip():
            annotations.skip(session, get_tile(session, answer.tile), answer.stage, user.id)
        case Flagging():
            voted = queue.find_assignment(session, answer.tile, Stage.VOTE, user.id)
            tile = require_given(session, user, answer.tile, Stage.VOTE if voted else Stage.MASK)
            annotations.add_flag(session, tile, user.id, answer.reason, answer.note)


def save_draft(project: Project, user: User, tile_id: int, new: NewDraft) -> int:
    mask = checked_mask(project, tile_id, new.runs)
    with project.store.write() as session:
        tile = require_given(session, user, tile_id, new.stage)
        stored = find_draft(session, user.id, tile_id, new.stage)
        if new.version == (stored.version if stored else 0):
            return store_draft(session, user.id, tile_id, new.stage, mask, new.seconds)
    raise DraftConflict(stored, tile)


def checked_mask(project: Project, tile_id: int, runs: Sequence[int], *, own_no_data: bool = False) -> Mask:
    """`own_no_data` lets the mask say no-data where the tile has pixels, as one made from imports can."""
    with project.store.read() as session:
        tile = get_tile(session, tile_id)
    mask, valid = from_runs(runs, (tile.height, tile.width)), project.picture(tile).valid
    if not own_no_data and np.any(mask[valid] == NO_DATA):
        raise DebrislabError(
            "The mask says no-data where the tile has pixels. Reload the page and send it again."
        )
    return with_no_data(mask, valid)
