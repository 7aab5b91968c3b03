"""A signed note that someone was handed a tile. It outlives the assignment if an older backup is restored.

It names the tile by its pixels and the person by name: what the backup lacks comes back under a new id.
"""

import hmac
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from consensus.errors import Forbidden
from db.queue.claims import ensure_assignment, find_assignment
from db.schema.tables import Assignment, Prelabel, Tile, User
from db.schema.vocabulary import GoldUse, Stage

TICKET_PATTERN = r"^[0-9a-f]{64}\.(vote|mask)\.[0-9]{1,9}\.[0-9a-f]{32}$"


@dataclass(frozen=True)
class Ticket:
    content_hash: str
    stage: Stage
    prelabel_id: int | None
    gold: GoldUse | None

    def signed(self, key: str, user: User) -> str:
        """Whether it is gold goes into the signature only: a check must look like any other tile."""
        shown = f"{self.content_hash}.{self.stage}.{self.prelabel_id or 0}"
        signature = hmac.digest(key.encode(), f"{shown}.{self.gold}.{user.name_key}".encode(), "sha256")
        return f"{shown}.{signature.hex()[:32]}"


def ticket_for(tile: Tile, assignment: Assignment) -> Ticket:
    return Ticket(tile.content_hash, assignment.stage, assignment.prelabel_id, assignment.gold)


def read_ticket(text: str, key: str, user: User) -> Ticket:
    """`text` matches `TICKET_PATTERN`."""
    content_hash, stage, prelabel_id, _ = text.split(".")
    for gold in (None, *GoldUse):
        ticket = Ticket(content_hash, Stage(stage), int(prelabel_id) or None, gold)
        if hmac.compare_digest(ticket.signed(key, user), text):
            return ticket
    raise Forbidden("This tile was not handed to you in this project. Take your tiles from the queue.")


def tile_of(session: Session, ticket: Ticket, tile_id: int) -> Tile | None:
    """The tile with the ticket's pixels, whatever id it has now. Of identical ones, that with `tile_id`."""
    tile = session.get(Tile, tile_id)
    if tile and tile.content_hash == ticket.content_hash:
        return tile
    return session.scalar(
        select(Tile).where(Tile.content_hash == ticket.content_hash).order_by(Tile.id).limit(1)
    )


def honour(session: Session, ticket: Ticket, tile: Tile, user_id: int) -> None:
    """Makes the assignment again if it is gone, and records any pre-label that went with the ticket."""
    if (assignment := find_assignment(session, tile.id, ticket.stage, user_id)) is None:
        assignment = ensure_assignment(session, tile, ticket.stage, user_id)
        assignment.gold = ticket.gold
    if ticket.prelabel_id and not assignment.had_prelabel:
        assignment.prelabel_id = session.scalar(
            select(Prelabel.id).where(Prelabel.id == ticket.prelabel_id, Prelabel.tile_id == tile.id)
        )
        assignment.prelabel_lost = assignment.prelabel_id is None
