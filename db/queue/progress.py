"""How far one person has come in the open round. Every reply to the editor says so, so it is one query."""

import time
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.queue.queries import PERSON, queue_queries, sent_back_to_person
from db.schema.tables import Annotation
from db.schema.vocabulary import Stage
from db.tiles.rounds import OPEN_ROUND

MOST_COUNTED = 1000

_STAGES = (Stage.VOTE, Stage.MASK)
_ANSWERED = select(func.count(Annotation.tile_id.distinct())).where(
    Annotation.user_id == PERSON, Annotation.round_id == OPEN_ROUND.scalar_subquery(), ~Annotation.withdrawn
)
_PROGRESS = select(
    OPEN_ROUND.scalar_subquery(),
    sent_back_to_person(Stage.MASK).with_only_columns(func.count()).scalar_subquery(),
    *(_ANSWERED.where(Annotation.stage == stage).scalar_subquery() for stage in _STAGES),
    *(queue_queries(stage).count.scalar_subquery() for stage in _STAGES),
)


@dataclass(frozen=True)
class OwnProgress:
    round: int
    votes: int
    masks: int
    to_vote: int
    to_paint: int
    """How many tiles the queue could give them, up to `MOST_COUNTED` in each stage."""
    sent_back: int
    left_out: bool = False


def count_progress(session: Session, user_id: int) -> OwnProgress:
    asked = {"person": user_id, "now": time.time(), "most": MOST_COUNTED}
    round_id, sent_back, votes, masks, to_vote, to_paint = session.execute(_PROGRESS, asked).one()
    return OwnProgress(
        round_id, votes, masks, min(to_vote, MOST_COUNTED), min(to_paint, MOST_COUNTED), sent_back
    )
