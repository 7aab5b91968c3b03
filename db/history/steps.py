"""The history: each step that a lead took, and what it did to each tile."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import insert, or_, select, update
from sqlalchemy.orm import Session

from consensus.errors import NotFound
from db.column_types import ID_LIMIT
from db.schema.tables import Change, Decision, Step
from db.schema.vocabulary import ChangeKind, StepKind


def add_step(session: Session, kind: StepKind, user_id: int | None, **details: Any) -> int:
    step = Step(kind=kind, user_id=user_id, details=details)
    session.add(step)
    session.flush()
    return step.id


class Journal:
    """Notes a step's changes in the transactions that make them. A step that changes nothing has no entry."""

    def __init__(self, kind: StepKind, user_id: int | None, **details: Any) -> None:
        self._kind, self._user_id, self._details = kind, user_id, details
        self.step_id: int | None = None
        self.tile_ids: set[int] = set()

    def begin(self, session: Session) -> int:
        self.step_id = self.step_id or add_step(session, self._kind, self._user_id, **self._details)
        return self.step_id

    def note(self, session: Session, kind: ChangeKind, *tile_ids: int, row_id: int | None = None) -> None:
        if not tile_ids:
            return
        shared = {"step_id": self.begin(session), "kind": kind, "row_id": row_id}
        session.execute(insert(Change), [shared | {"tile_id": tile_id} for tile_id in tile_ids])
        self.tile_ids.update(tile_ids)
        session.execute(update(Step).where(Step.id == self.step_id).values(tiles=len(self.tile_ids)))


def get_step(session: Session, step_id: int) -> Step:
    step = session.get(Step, step_id) if 0 < step_id < ID_LIMIT else None
    if step is None:
        raise NotFound(f"This project's history has no step {step_id}.")
    return step


def big_steps(session: Session, count: int | None = None) -> Sequence[Step]:
    """The newest first. A decision about a single tile is in that tile's own log."""
    big = select(Step).where(or_(Step.kind != StepKind.DECIDE, Step.tiles > 1))
    return session.scalars(big.order_by(Step.id.desc()).limit(count)).all()


def rows_of_undone_steps(session: Session, tile_id: int, kind: ChangeKind) -> set[int | None]:
    """The ids of a tile's decisions, or answers, that are as if they had never been made."""
    rows = select(Change.row_id).join(Step).where(Change.tile_id == tile_id, Change.kind == kind)
    return set(session.scalars(rows.where(Step.undone_at.is_not(None))))


def answers_that_came_with(session: Session, decision: Decision) -> Sequence[int | None]:
    answers = select(Change.row_id).where(
        Change.tile_id == decision.tile_id, Change.kind == ChangeKind.ANSWERED
    )
    return session.scalars(answers.where(Change.step_id == step_of_decision(session, decision))).all()


def step_of_decision(session: Session, decision: Decision) -> int | None:
    made = Change.tile_id == decision.tile_id, Change.kind == ChangeKind.DECIDED, Change.row_id == decision.id
    return session.scalar(select(Change.step_id).where(*made))
