"""What the database holds of one person's work."""

from collections import defaultdict
from typing import Any, NamedTuple

from sqlalchemy import select

from db.queue.drafts import find_draft
from db.schema.packing import unpack
from db.schema.tables import Annotation, Flag
from db.schema.vocabulary import Stage
from db.tiles.records import get_tile


class Answer(NamedTuple):
    value: Any
    """A vote or a mask."""
    seconds: float


def stored_answers(project, user, stage):
    """Every revision, oldest first, by tile."""
    answers = defaultdict(list)
    rows = select(Annotation).where(Annotation.user_id == user.id, Annotation.stage == Stage(stage))
    with project.store.read() as session:
        for row in session.scalars(rows.order_by(Annotation.id)):
            value = row.positive if stage == "vote" else unpack(row.mask, get_tile(session, row.tile_id))
            answers[row.tile_id].append(Answer(value, row.seconds))
    return answers


def stored_draft(project, user, tile_id):
    with project.store.read() as session:
        draft = find_draft(session, user.id, tile_id, Stage.MASK)
        return unpack(draft.mask, get_tile(session, tile_id)) if draft and draft.mask else None


def stored_flags(project, user):
    with project.store.read() as session:
        flags = session.scalars(select(Flag).filter_by(user_id=user.id, dismissed=False).order_by(Flag.id))
        return [(flag.tile_id, flag.reason, flag.note) for flag in flags]
