"""Choosing a flight, a model and zones, and starting the map."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from db.schema.tables import Flight, Job, Model
from db.schema.vocabulary import JobState
from debrislab.jobs.requests import MapEvent
from debrislab.maps.events.results import EventMap
from labeling_app.pages.job_panel import is_live, start_and_follow
from labeling_app.pages.mapping.change import ask_since
from labeling_app.pages.mapping.roads import RoadOrder, ask_for_roads
from labeling_app.pages.mapping.zones import ZoneOrder, ask_for_zones
from labeling_app.pages.messages import showing_errors
from labeling_app.pages.visit import Visit


@dataclass(frozen=True)
class MapOrder:
    made: EventMap
    zones: ZoneOrder
    roads: RoadOrder
    since_id: int | None

    def start(self, visit: Visit) -> None:
        with showing_errors():
            fields = self.zones.request_fields(visit.project) | self.roads.request_fields(visit.project)
            fields["since_id"] = self.since_id
            start_and_follow(
                visit, MapEvent(flight_id=self.made.flight_id, model_id=self.made.model_id, **fields)
            )


def ask_which_flight(flights: Sequence[Flight], last: Job | None) -> Flight:
    """At first the one that was last mapped."""
    by_id, before = {flight.id: flight for flight in flights}, MapEvent.of(last).flight_id if last else None
    if st.session_state.get("map-event") not in by_id:  # It may have been removed.
        st.session_state["map-event"] = before if before in by_id else flights[0].id
    return by_id[
        st.selectbox("Event", by_id, format_func=lambda key: by_id[key].title, key="map-event", width=260)
    ]


def ask_which_map(visit: Visit, flight: Flight, models: Sequence[Model], last: Job | None) -> EventMap:
    """At first that of the current model, unless another is being made."""
    maps = {model.id: EventMap(visit.project, flight.id, model.id) for model in models}
    names = {model.id: _name(model) for model in models}
    if st.session_state.get("map-model") not in maps:
        running = MapEvent.of(last).model_id if last and is_live(last) else None
        current = next((model.id for model in models if model.is_current), models[0].id)
        st.session_state["map-model"] = running if running in maps else current
    return maps[st.selectbox("Model", names, format_func=names.__getitem__, key="map-model", width=300)]


def _name(model: Model) -> str:
    return f"Model {model.id}, from round {model.round_id}{' (current)' if model.is_current else ''}"


def offer_to_make(flight: Flight, made: EventMap, last: Job | None) -> MapOrder | None:
    """What the lead has just asked for, if anything."""
    before = MapEvent.of(last) if last and MapEvent.of(last).flight_id == made.flight_id else None
    since_id = ask_since(flight, made, before.since_id if before else None)
    zones = ask_for_zones(made.project, flight.event_id, before)
    roads = ask_for_roads(made.project, flight.event_id)

    stopped = last and before and before.model_id == made.model_id and last.state is not JobState.DONE
    if made.is_begun and not is_live(last) and (stopped or not made.summary()):
        action = "Resume"
    else:
        action = "Update the map" if made.summary() else "Make the map"
    pressed = st.button(action, type="primary", disabled=is_live(last), key="make-map")
    return MapOrder(made, zones, roads, since_id) if pressed else None
