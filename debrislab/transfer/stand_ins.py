"""What an export calls an event, flight or tile whose name holds a person's. Labels come back under it."""

import hashlib

from db.schema.tables import Event, Flight

PREFIX = "withheld-"


def stand_in(named: Event | Flight) -> str:
    return f"{PREFIX}{'event' if isinstance(named, Event) else 'flight'}-{named.id}"


def tile_stand_in(flight_id: int, origin: str, content_hash: str) -> str:
    """It owes nothing to the name, which could otherwise be found by trying."""
    return PREFIX + hashlib.sha256(f"{flight_id}/{origin}/{content_hash}".encode()).hexdigest()[:16]
