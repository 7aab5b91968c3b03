"""The component that shows a map over its imagery, and lets a lead pick an area."""

from pathlib import Path
from typing import Any

import streamlit as st

from db.schema.tables import Flight
from db.tiles.rounds import CellArea
from debrislab.maps.events.results import EventMap
from debrislab.maps.products.overview import class_legend
from labeling_app.pages.visit import Visit


def _read(*names: str) -> str:
    return "\n".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)


# A component takes one script, so its parts are joined.
_JS = _read("camera.js", "layers.js", "overlays.js", "viewer.js")
_HTML, _CSS = _read("viewer.html"), _read("viewer.css")


def map_address(visit: Visit, made: EventMap) -> str:
    return f"{visit.site.base}api/lead/maps/{made.flight_id}/{made.model_id}"


def _key(made: EventMap) -> str:
    return f"viewer-{made.flight_id}-{made.model_id}"


def look_at(made: EventMap, number: int) -> None:
    """Brings one of the worst areas into view, also if it was the last one asked for."""
    before = st.session_state.get(f"{_key(made)}-focus", {"asked": 0})
    st.session_state[f"{_key(made)}-focus"] = {"number": number, "asked": before["asked"] + 1}


def show_viewer(visit: Visit, flight: Flight, made: EventMap, summary: dict[str, Any]) -> CellArea | None:
    """The area that is picked, if one is."""
    data = {
        "map": map_address(visit, made),
        "tiles": f"{visit.site.base}api/lead/maps/{flight.id}/tiles",
        "madeAt": summary["made_at"],
        "blockMeters": made.blocks().grid.block_meters,
        "tileMeters": flight.event.tile_meters,
        "legend": class_legend(),
        "worst": summary["worst_areas"],
        "focus": st.session_state.get(f"{_key(made)}-focus"),
    }
    viewer = st.components.v2.component("debrislab_map", html=_HTML, css=_CSS, js=_JS)
    area = viewer(data=data, key=_key(made), on_area_change=lambda: None).area
    if not area:
        return None
    return CellArea((int(area["west"]), int(area["east"])), (int(area["south"]), int(area["north"])))
