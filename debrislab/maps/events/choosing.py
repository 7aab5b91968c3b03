"""From an event's name to the request that maps it."""

from collections.abc import Sequence
from pathlib import Path

from consensus.errors import DebrislabError, NotFound
from db.schema.names import name_key
from db.schema.tables import Flight
from db.tiles.flights import labelled_flight
from debrislab.jobs.requests import MapEvent
from debrislab.maps.events.earlier import check_earlier
from debrislab.maps.events.layers import as_upload, offer_layers
from debrislab.maps.events.roads import offer_roads
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_events, project_models


def flight_named(project: OpenProject, event_name: str, flight_name: str | None) -> Flight:
    events = project_events(project)
    event = next((event for event in events if event.name_key == name_key(event_name)), None)
    if event is None:
        known = ", ".join(event.name for event in events) or "none yet"
        raise NotFound(f"This project has no event {event_name!r}. Its events are: {known}.")
    with project.store.read() as session:
        return labelled_flight(session, event, flight_name)


def model_to_map(project: OpenProject, model_id: int | None) -> int:
    if not (models := project_models(project)):
        raise DebrislabError("A map needs a model, and the project has none yet. Retrain, or import one.")
    return (
        next((model.id for model in models if model.is_current), models[0].id)
        if model_id is None
        else model_id
    )


def request_map(
    project: OpenProject,
    event_name: str,
    flight_name: str | None,
    model_id: int | None,
    zones: Sequence[Path],
    zones_layers: Sequence[str],
    drop_zones: Sequence[str],
    hit_area: float | None,
    *,
    roads: Path | None = None,
    roads_layer: str | None = None,
    drop_roads: bool = False,
    since: str | None = None,
) -> MapEvent:
    flight, model_id = flight_named(project, event_name, flight_name), model_to_map(project, model_id)
    if earlier := None if since is None else flight_named(project, event_name, since):
        check_earlier(flight, earlier)
    return MapEvent(
        flight_id=flight.id,
        model_id=model_id,
        zones_layers=list(zones_layers),
        drop_zones=list(drop_zones),
        hit_area=hit_area,
        new_zones=offer_layers(project, as_upload(zones)) if zones else None,
        new_roads=offer_roads(project, as_upload([roads])) if roads else None,
        roads_layer=roads_layer,
        drop_roads=drop_roads,
        since_id=earlier.id if earlier else None,
    )
