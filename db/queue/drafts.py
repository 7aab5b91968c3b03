"""Masks in progress."""

import time

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from consensus.classes import Mask
from db.schema.packing import pack
from db.schema.tables import Draft
from db.schema.vocabulary import Stage

_DRAFT = select(Draft).filter_by(
    user_id=bindparam("person"), tile_id=bindparam("tile"), stage=bindparam("stage")
)


def find_draft(session: Session, user_id: int, tile_id: int, stage: Stage) -> Draft | None:
    return session.scalar(_DRAFT, {"person": user_id, "tile": tile_id, "stage": stage})


def store_draft(
    session: Session, user_id: int, tile_id: int, stage: Stage, mask: Mask | None, seconds: float = 0
) -> int:
    """Returns the new version. None clears the draft, and takes a version so that stale tabs notice."""
    draft = find_draft(session, user_id, tile_id, stage)
    if draft is None:
        draft = Draft(user_id=user_id, tile_id=tile_id, stage=stage, version=0)
        session.add(draft)
    draft.version += 1
    draft.seconds = seconds
    draft.mask, draft.saved_at = (None, None) if mask is None else (pack(mask), time.time())
    return draft.version
