"""An answer or draft names what it was based on, and replaces no work that its author has not seen.

It names the whole line of revisions that led to it. So it can follow an answer that is still on its way, or
one that a restored backup lacks: the newest of them that is stored here is its base.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StrictBool

from consensus.classes import Mask
from consensus.errors import Outdated
from db.engines.store import Session
from db.queue.drafts import find_draft
from db.schema.packing import unpack
from db.schema.tables import Annotation, Tile
from db.schema.vocabulary import Stage
from db.tiles.lookups import revisions_by

LONGEST_LINE = 20


class Seen(BaseModel):
    """What a person had seen of their own work on a tile, in one stage."""

    revisions: list[Annotated[str, Field(max_length=32)]] = Field(default=[], max_length=LONGEST_LINE)
    """Their names, oldest first. An answer from the editor is named by its id."""
    vote: StrictBool | None = None
    """For a mask: how they had voted."""


@dataclass(frozen=True)
class Rival:
    """What is stored, and was not seen. A write that names `seen` and `draft_version` overrules it."""

    kind: Literal["draft", "answer", "vote"]
    seen: Seen | None
    draft_version: int
    mask: Mask | None = None
    positive: bool | None = None


class Conflict(Outdated):
    def __init__(self, message: str, rival: Rival) -> None:
        super().__init__(message)
        self.rival = rival


class OwnWork:
    """One person's answers and draft on one tile, in one stage."""

    def __init__(self, session: Session, user_id: int, tile: Tile, stage: Stage) -> None:
        self._tile, self._stage = tile, stage
        theirs = revisions_by(session, tile, user_id)
        self._revisions = [one for one in theirs if one.stage is stage]
        votes = [one.positive for one in theirs if one.stage is Stage.VOTE and not one.withdrawn]
        self._vote = votes[-1] if votes and stage is Stage.MASK else None
        masks = [one.positive for one in theirs if one.stage is Stage.MASK and not one.withdrawn]
        self._painted_debris = bool(masks) and masks[-1]
        self.draft = None if stage is Stage.VOTE else find_draft(session, user_id, tile.id, stage)

    @property
    def answer(self) -> Annotation | None:
        """The revision in force."""
        return next((one for one in reversed(self._revisions) if not one.withdrawn), None)

    @property
    def draft_version(self) -> int:
        return self.draft.version if self.draft else 0

    @property
    def has_strokes(self) -> bool:
        return bool(self.draft and self.draft.mask)

    def seen(self, until: float = math.inf) -> Seen | None:
        """None for a lead's correction, which names the tile's basis instead."""
        if self._stage is Stage.CORRECTION:
            return None
        names = [_name(one) for one in self._revisions if not one.withdrawn and one.created_at <= until]
        return Seen(revisions=names[-LONGEST_LINE:], vote=self._vote)

    def seen_by_draft(self) -> Seen | None:
        """An import leaves a draft as it is, so the draft may be older than the answer."""
        return self.seen((self.draft and self.draft.saved_at) or math.inf)

    def require_answer_seen(self, seen: Seen, digest: str) -> None:
        """An answer that says the same as the base, or as the new one with `digest`, is no rival."""
        named = {_name(one): one for one in self._revisions}
        base = next((named[name] for name in reversed(seen.revisions) if name in named), None)
        if self.answer and self.answer.digest not in (digest, base and base.digest):
            raise self.answered_since(base)

    def answered_since(self, base: Annotation | None = None) -> Conflict:
        answer, mask = self.answer, None
        if answer and self._stage is Stage.VOTE:
            said = "debris" if answer.positive else "no debris"
            message = f"You said {said} on this tile in another tab or on another computer."
        elif answer and answer.seconds is None:
            message = "Another mask of yours was imported for this tile."
        elif base and base.withdrawn:
            message = "The import that this mask began from was undone, and your earlier mask counts again."
        else:
            message = "This tile was submitted from another tab or computer."
        if answer and self._stage is Stage.MASK:
            mask = unpack(answer.mask, self._tile)
        positive = answer.positive if answer else None
        return Conflict(message, Rival("answer", self.seen(), self.draft_version, mask, positive))

    def require_no_other_strokes(self, mask: Mask) -> None:
        """For a write that has not seen the draft as it is now."""
        if self.draft and self.draft.mask and ((theirs := unpack(self.draft.mask, self._tile)) != mask).any():
            raise Conflict(
                "This tile was also painted in another tab or on another computer.",
                Rival("draft", self.seen_by_draft(), self.draft_version, theirs),
            )

    def require_no_debris_painted(self) -> None:
        """For a vote that turns to no debris. Beside their own mask it would change nothing."""
        if self._painted_debris and (self.answer is None or self.answer.positive):
            raise Outdated(
                "Your mask of this tile shows debris, and still counts. If there is none, open it under "
                "My work, clear it and submit it."
            )

    def require_vote_kept(self, seen: Seen) -> None:
        """For a mask with debris, which would make the tile positive again."""
        if seen.vote and self._vote is False:
            raise Conflict(
                "You have changed your vote on this tile to no debris since it was opened for painting.",
                Rival("vote", self.seen(), self.draft_version),
            )


def _name(answer: Annotation) -> str:
    return answer.submission_id or answer.digest
