"""A mend's entry in the history."""

from dataclasses import dataclass
from time import time
from typing import Any

from consensus.errors import Outdated
from db.engines.store import Session
from db.history.steps import add_step, get_step
from db.schema.tables import Step
from db.schema.vocabulary import StepKind

CHANGED = "The project has changed since these counts were shown, so nothing was done. Look at them again."


@dataclass(frozen=True)
class Author:
    """Who mends, and the step that they take back by it, if any."""

    lead_id: int | None = None
    undoes: int | None = None

    def record(self, session: Session, kind: StepKind, tiles: int = 0, **details: Any) -> Step:
        if self.undoes is None:
            step = get_step(session, add_step(session, kind, self.lead_id, **details))
            step.tiles = tiles
            return step
        step = get_step(session, self.undoes)
        if step.undone_at:
            raise Outdated("That step has been undone already.")
        step.undone_at, step.undone_by_id = time(), self.lead_id
        return step
