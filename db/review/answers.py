"""Reading what has been said of a tile: the answers that count, and the lead's decision."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session

from consensus.classes import Mask
from db.column_types import WHOLE
from db.schema.packing import unpack
from db.schema.tables import Annotation, Assignment, Decision, Flag, Tile
from db.schema.vocabulary import FINAL, Stage

_TILES = bindparam("tiles", type_=WHOLE, expanding=True)
_LATEST = (
    select(Annotation)
    .join(Assignment, Assignment.annotation_id == Annotation.id)
    .where(Assignment.tile_id.in_(_TILES), Assignment.gold.is_(None))
    .order_by(Annotation.user_id, Annotation.id)
)
_IN_FORCE = (
    select(Decision).where(Decision.tile_id.in_(_TILES), Decision.undone_at.is_(None)).order_by(Decision.id)
)
_UNDISMISSED = select(Flag).where(Flag.tile_id.in_(_TILES), ~Flag.dismissed).order_by(Flag.id)


@dataclass(frozen=True)
class TileAnswers:
    """Each person's latest vote and mask, in the order of their user ids."""

    tile: Tile
    votes: list[Annotation]
    masks: list[Annotation]
    left_out: list[Annotation]
    decisions: Sequence[Decision]
    """Those not undone, oldest first."""
    undismissed: Sequence[Flag]

    def counting(self, counts: Callable[[Annotation], bool]) -> Self:
        """With the answers that `counts` picks, and the others left out."""
        latest = sorted(self.votes + self.masks + self.left_out, key=lambda answer: answer.user_id)
        return replace(
            self,
            votes=[answer for answer in latest if counts(answer) and answer.stage is Stage.VOTE],
            masks=[answer for answer in latest if counts(answer) and answer.stage is Stage.MASK],
            left_out=[answer for answer in latest if not counts(answer)],
        )

    @property
    def decision(self) -> Decision | None:
        return self.decisions[-1] if self.decisions else None

    @property
    def is_decided(self) -> bool:
        """Settled or excluded, even if a revision has since reopened it."""
        return self.decision is not None and self.decision.kind in FINAL

    @property
    def flags(self) -> list[Flag]:
        """Those that no lead has dismissed, or answered by settling or excluding the tile."""
        since = self.decision.created_at if self.decision and self.is_decided else 0
        return [flag for flag in self.undismissed if flag.created_at > since]

    @property
    def stage(self) -> Stage:
        """One positive answer is enough, as with the ceiling-mean."""
        return Stage.MASK if any(answer.positive for answer in self.votes + self.masks) else Stage.VOTE

    @property
    def verdicts(self) -> dict[int, bool]:
        """Whether each person saw debris: by their vote, else by their mask, so a painter needn't vote."""
        return {answer.user_id: answer.positive for answer in self.masks + self.votes}

    @property
    def painter_ids(self) -> tuple[int, ...]:
        return tuple(answer.user_id for answer in self.masks)

    @property
    def grounds(self) -> list[Annotation]:
        """The revisions that a decision made now would rest on."""
        return self.masks if self.stage is Stage.MASK else self.votes + self.masks

    @property
    def basis(self) -> str:
        """Changes whenever a lead who has the tile on screen should look again."""
        seen = [[row.id for row in rows] for rows in (self.grounds, self.decisions, self.flags)]
        return hashlib.sha256(repr((seen, self.tile.content_hash)).encode()).hexdigest()[:16]

    @property
    def settled_mask(self) -> Mask | None:
        return unpack(self.decision.mask, self.tile) if self.decision and self.tile.settled else None

    @property
    def reopened_mask(self) -> Mask | None:
        return unpack(self.decision.mask, self.tile) if self.decision and self.tile.reopened else None

    def stack(self) -> Mask:
        return np.stack([unpack(answer.mask, self.tile) for answer in self.masks])


def tile_answers(session: Session, tile: Tile) -> TileAnswers:
    return answers_of(session, [tile])[0]


def answers_of(session: Session, tiles: Sequence[Tile]) -> list[TileAnswers]:
    """For up to a few hundred tiles."""

    def by_tile(rows: Select[Any]) -> dict[int, list[Any]]:
        found = defaultdict(list)
        for row in session.scalars(rows, {"tiles": [tile.id for tile in tiles]}):
            found[row.tile_id].append(row)
        return found

    latest, decisions, flags = map(by_tile, (_LATEST, _IN_FORCE, _UNDISMISSED))
    unsorted = (
        TileAnswers(tile, [], [], latest[tile.id], decisions[tile.id], flags[tile.id]) for tile in tiles
    )
    return [answers.counting(lambda answer: not answer.user.left_out) for answers in unsorted]
