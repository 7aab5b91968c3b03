"""Pre-labels that have gone out to another tool, where people may paint over them."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from db.schema.tables import Prelabel

_EXPORTED = select(Prelabel.id).filter_by(tile_id=bindparam("tile"), exported=True).order_by(Prelabel.id)


def exported_prelabel_ids(session: Session, tile_id: int) -> Sequence[int]:
    """The oldest first."""
    return session.scalars(_EXPORTED, {"tile": tile_id}).all()


def set_exported(session: Session, prelabel_id: int, exported: bool) -> None:
    session.execute(update(Prelabel).filter_by(id=prelabel_id).values(exported=exported))
