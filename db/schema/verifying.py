"""What `check` reads: answers and masks that are no longer what was stored, and the tiles' hashes."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from sqlalchemy import Row, Select, exists, null, select
from sqlalchemy.orm import Session

from consensus.classes import MASK_VALUES, Mask, is_debris
from db.queue.annotations import mask_digest
from db.schema.packing import seal_of
from db.schema.tables import Annotation, Assignment, BeforeTile, Decision, Draft, Prelabel, Tile, User
from db.schema.vocabulary import SETTLING, Stage

ROWS_AT_ONCE = 100


class Kept(StrEnum):
    VOTE = "vote"
    MASK = "mask"
    DECISION = "final mask"
    DRAFT = "draft"
    PRELABEL = "pre-label"


@dataclass(frozen=True)
class Verdict:
    kept: Kept
    tile: str
    person: str | None
    fault: str | None
    """missing or altered, if either."""


def tile_files(session: Session) -> list[tuple[str, str]]:
    """Each tile's name, and the hash that its file is named by."""
    rows = session.execute(select(Tile.name, Tile.content_hash).order_by(Tile.id))
    return [(name, content_hash) for name, content_hash in rows] + [
        (f"{tile.flight.title}, e{tile.cell_column}_n{tile.cell_row}", tile.content_hash)
        for tile in session.scalars(select(BeforeTile).order_by(*BeforeTile.__table__.primary_key))
    ]


def verify_stored(session: Session) -> Iterator[Verdict]:
    """One for each mask and vote. Answers have a digest, final masks a seal, the rest deflate's checksum."""
    answers = (Annotation.stage, Annotation.digest, Annotation.positive)
    for row in _rows(session, _masks(Annotation, Annotation.mask).add_columns(*answers)):
        if row.stage is Stage.VOTE:
            fault = None if row.digest == str(row.positive) else "altered"
            yield Verdict(Kept.VOTE, row.tile, row.person, fault)
        else:
            yield Verdict(Kept.MASK, row.tile, row.person, _fault(row, (row.digest, row.positive)))

    finals = _masks(Decision, Decision.mask).add_columns(Decision.tile_id).where(Decision.kind.in_(SETTLING))
    for row in _rows(session, finals):
        yield Verdict(Kept.DECISION, row.tile, row.person, _fault(row, is_sealed=True))

    others = (
        (Kept.DRAFT, _masks(Draft, Draft.mask).where(Draft.saved_at.is_not(None))),
        (Kept.PRELABEL, _masks(Prelabel, Prelabel.mask)),
        (Kept.PRELABEL, _masks(Prelabel, Prelabel.sure_mask)),
    )
    for kept, masks in others:
        yield from (Verdict(kept, row.tile, row.person, _fault(row)) for row in _rows(session, masks))

    gone = Assignment.annotation_id.is_not(None) & ~exists().where(Annotation.id == Assignment.annotation_id)
    for row in _rows(session, _masks(Assignment, null()).add_columns(Assignment.stage).where(gone)):
        yield Verdict(Kept(row.stage), row.tile, row.person, "missing")


def _masks(table: Any, mask: Any) -> Select[*tuple[Any, ...]]:
    has_person = hasattr(table, "user_id")
    person = (User.name if has_person else null()).label("person")
    rows = select(Tile.name.label("tile"), Tile.height, Tile.width, mask.label("mask"), person)
    rows = rows.select_from(table).join(Tile, Tile.id == table.tile_id).order_by(*table.__table__.primary_key)
    return rows.join(User, User.id == table.user_id) if has_person else rows


def _rows(session: Session, query: Select[*tuple[Any, ...]]) -> Iterator[Row[*tuple[Any, ...]]]:
    with session.execute(query, execution_options={"yield_per": ROWS_AT_ONCE}) as result:
        yield from result


def _fault(
    row: Row[*tuple[Any, ...]], recorded: tuple[str, bool] | None = None, *, is_sealed: bool = False
) -> str | None:
    if not row.mask:
        return "missing"
    try:
        mask: Mask = np.frombuffer(zlib.decompress(row.mask), np.uint8).reshape(row.height, row.width)
    except (zlib.error, ValueError, TypeError):
        return "altered"
    if is_sealed:
        return None if row.mask.endswith(seal_of(mask, row.tile_id)) else "altered"
    if recorded:
        return None if (mask_digest(mask), bool(is_debris(mask).any())) == recorded else "altered"
    return "altered" if mask.tobytes().translate(None, bytes(MASK_VALUES)) else None
