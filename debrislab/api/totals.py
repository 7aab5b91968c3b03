"""A flight's map and its checked totals, as a script or notebook asks for them (docs/totals.md)."""

from debrislab.api.calling import GivenDepths, as_depths, public
from debrislab.maps.events.choosing import flight_named
from debrislab.project.opening import OpenProject
from debrislab.totals.depths import set_depths
from debrislab.totals.drawing import USUAL_TILES, Drawn, draw_sample
from debrislab.totals.estimating import Totals, flight_totals


class Checking(OpenProject):
    """The part of `Project` that checks totals."""

    @public
    def sample(self, event: str, *, flight: str | None = None, tiles: int = USUAL_TILES) -> Drawn:
        """Draws a check sample, or adds to it. The tiles come first in everyone's queue."""
        return draw_sample(self, flight_named(self, event, flight), tiles)

    @public
    def totals(self, event: str, *, flight: str | None = None, depth: GivenDepths | None = None) -> Totals:
        """From the check sample as it is now. It needs no model. A `depth` becomes the event's own."""
        if depth is not None:
            set_depths(self, flight_named(self, event, flight).event_id, as_depths(depth))
        return flight_totals(self, flight_named(self, event, flight))
