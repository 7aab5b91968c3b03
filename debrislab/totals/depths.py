"""The depths that a lead gave an event's debris."""

from consensus.errors import Outdated
from consensus.volumes import Depths, checked_depths
from db.schema.tables import Event
from debrislab.project.opening import OpenProject


def event_depths(event: Event) -> Depths:
    return checked_depths(event.depths or {})


def set_depths(project: OpenProject, event_id: int, depths: Depths, seen: Depths | None = None) -> None:
    """`seen` are those that they replace."""
    with project.store.write() as session:
        event = session.get(Event, event_id)
        if event is None or seen not in (None, event_depths(event)):
            raise Outdated("Someone has changed the depths meanwhile. Look at theirs, and save again.")
        event.depths = checked_depths(depths)
