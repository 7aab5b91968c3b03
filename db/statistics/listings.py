"""Every tile and every answer, as plain rows."""

from typing import Any

from sqlalchemy import Result, select
from sqlalchemy.orm import Session

from db.schema.tables import Annotation, Assignment, Event, Flight, Tile, User


def tile_rows(session: Session) -> Result[*tuple[Any, ...]]:
    own = (Tile.state, Tile.split, Tile.positive, Tile.settled, Tile.flagged, Tile.round_id.label("round"))
    place = (Tile.longitude, Tile.latitude, Tile.width, Tile.height, Tile.meters_per_pixel)
    flown = (Event.name.label("event"), Flight.name.label("flight"), Flight.date)
    rows = select(Tile.name, *flown, *own, *place, Tile.content_hash).join(Tile.flight).join(Flight.event)
    return session.execute(rows.order_by(Tile.name_key))


def answer_rows(session: Session) -> Result[*tuple[Any, ...]]:
    """Each person's vote and mask that is in force on each tile. Those on gold tiles are no labels."""
    rows = select(
        Tile.name.label("tile"),
        User.name.label("annotator"),
        Annotation.stage,
        Annotation.positive,
        Annotation.round_id.label("round"),
        Annotation.seconds,
        Annotation.seconds.is_(None).label("imported"),
        Annotation.had_prelabel.label("had_prelabel"),
        User.left_out,
        Annotation.created_at.label("time"),
    )
    rows = rows.select_from(Assignment).join(Annotation, Annotation.id == Assignment.annotation_id)
    rows = rows.join(Tile, Tile.id == Assignment.tile_id).join(User, User.id == Assignment.user_id)
    return session.execute(rows.where(Assignment.gold.is_(None)).order_by(Tile.name_key, Annotation.id))
