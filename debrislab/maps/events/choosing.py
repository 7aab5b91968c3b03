"""From an event's name to the request that maps it."""

from pathlib import Path

from consensus.errors import DebrislabError, NotFound
from db.schema.names import name_key
from db.tiles.flights import labelled_flight
from debrislab.jobs.requests import MapEvent
from debrislab.maps.events.inputs import SHAPEFILE_SUFFIXES, offer_zones, stored_zones
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_events, project_models


def request_map(
    project: OpenProject,
    event_name: str,
    flight_name: str | None,
    model_id: int | None,
    zones: Path | None,
    zones_layer: str | None,
) -> MapEvent:
    events, models = project_events(project), project_models(project)
    event = next((event for event in events if event.name_key == name_key(event_name)), None)
    if event is None:
        known = ", ".join(event.name for event in events) or "none yet"
        raise NotFound(f"This project has no event {event_name!r}. Its events are: {known}.")
    with project.store.read() as session:
        flight = labelled_flight(session, event, flight_name)
    if not models:
        raise DebrislabError("A map needs a model, and the project has none yet. Retrain, or import one.")
    if model_id is None:
        model_id = next((model.id for model in models if model.is_current), models[0].id)
    return MapEvent(
        flight_id=flight.id,
        model_id=model_id,
        by_zone=bool(zones or stored_zones(project, event.id)),
        zones_layer=zones_layer,
        new_zones=None if zones is None else offer_zones(project, _files_of(zones)),
    )


def _files_of(zones: Path) -> dict[str, bytes]:
    if not zones.is_file():
        raise DebrislabError(f"{zones} is not a file. Give a GeoJSON, a GeoPackage or a Shapefile.")
    beside = zones.parent.iterdir() if zones.suffix.lower() == ".shp" else ()
    sidecars = [
        path for path in beside if path.stem == zones.stem and path.suffix.lower() in SHAPEFILE_SUFFIXES
    ]
    return {path.name: path.read_bytes() for path in (zones, *sidecars)}
