"""Having people look at a map's worst roads, as a script or notebook asks for it (docs/roads.md)."""

from debrislab.api.calling import public
from debrislab.maps.events.choosing import flight_named, model_to_map
from debrislab.maps.events.results import EventMap
from debrislab.maps.events.roads import SentRoads, send_worst_roads
from debrislab.project.opening import OpenProject


class SendingRoads(OpenProject):
    """The part of `Project` that sends roads to be labelled."""

    @public
    def send_roads(self, event: str, *, flight: str | None = None, model: int | None = None) -> SentRoads:
        """The pool's tiles under the worst stretches of a flight's map join the open round."""
        found = flight_named(self, event, flight)
        return send_worst_roads(found, EventMap(self, found.id, model_to_map(self, model)))
