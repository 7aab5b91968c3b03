"""The component that shows a map over its imagery, and lets a lead pick an area."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from db.schema.tables import Flight
from db.tiles.rounds import CellArea
from debrislab.maps.events.earlier import compared_with, earlier_flights
from debrislab.maps.events.results import EventMap
from debrislab.maps.products.overview import class_legend
from debrislab.maps.products.topic_wording import ROAD_LOOKS, flight_text
from debrislab.project.status import project_flights
from labeling_app.pages.visit import Visit


def _read(*names: str) -> str:
    return "\n".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)


# A component takes one script, so its parts are joined.
_JS = _read("camera.js", "layers.js", "overlays.js", "roads.js", "swipe.js", "viewer.js")
_HTML, _CSS = _read("viewer.html"), _read("viewer.css")


def map_address(visit: Visit, made: EventMap) -> str:
    return f"{visit.site.base}api/lead/maps/{made.flight_id}/{made.model_id}"


def _key(made: EventMap) -> str:
    return f"viewer-{made.flight_id}-{made.model_id}"


def look_at(made: EventMap, place: Mapping[str, Any]) -> None:
    """Brings a place's `east` and `north` into view, also if it was the last one asked for."""
    asked = st.session_state.get(f"{_key(made)}-focus", {"asked": 0})["asked"] + 1
    st.session_state[f"{_key(made)}-focus"] = {"east": place["east"], "north": place["north"], "asked": asked}


def _layers(visit: Visit, flight: Flight, made: EventMap, summary: dict[str, Any]) -> dict[str, Any]:
    return {
        "name": flight_text(flight.name, flight.date),
        "map": map_address(visit, made),
        "tiles": f"{visit.site.base}api/lead/maps/{flight.id}/tiles",
        "madeAt": summary["made_at"],
        "blockMeters": made.blocks().grid.block_meters,
        "tileMeters": flight.event.tile_meters,
        "legend": class_legend(),
    }


def _earlier_layers(visit: Visit, flight: Flight, made: EventMap) -> dict[str, Any] | None:
    """None also if that flight, or its map, has gone since."""
    if not (since := compared_with(made, earlier_flights(flight, project_flights(visit.project)))):
        return None
    earlier = replace(made, flight_id=since.id)
    summary = earlier.summary()
    return _layers(visit, since, earlier, summary) if summary else None


def show_viewer(visit: Visit, flight: Flight, made: EventMap, summary: dict[str, Any]) -> CellArea | None:
    """The area that is picked, if one is."""
    road_looks = [
        {"name": finding, "colour": f"rgb{look.colour}", "millimetres": look.millimetres}
        for finding, look in ROAD_LOOKS.items()
    ]
    data = _layers(visit, flight, made, summary) | {
        "earlier": _earlier_layers(visit, flight, made),
        "roadLooks": road_looks if summary.get("roads") else None,
        "worst": summary["worst_areas"],
        "focus": st.session_state.get(f"{_key(made)}-focus"),
    }
    viewer = st.components.v2.component("debrislab_map", html=_HTML, css=_CSS, js=_JS)
    area = viewer(data=data, key=_key(made), on_area_change=lambda: None).area
    if not area:
        return None
    return CellArea((int(area["west"]), int(area["east"])), (int(area["south"]), int(area["north"])))
