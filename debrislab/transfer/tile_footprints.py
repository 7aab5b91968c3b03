"""Where tiles lie on the ground."""

from db.schema.tables import Flight
from imagery.label_formats.interface import Footprint


def footprint_of(tile_id: int, flight: Flight, column: int | None, row: int | None) -> Footprint | None:
    """None for a plain image."""
    event, meters = flight.event, flight.event.tile_meters
    if event.epsg is None or meters is None or column is None or row is None:
        return None
    return Footprint(
        tile_id, event.name, event.epsg, column * meters, (row + 1) * meters, meters, flight.name
    )
