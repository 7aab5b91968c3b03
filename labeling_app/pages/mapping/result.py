"""A finished map: its totals, its worst areas and zones, and its files."""

from typing import Any
from urllib.parse import quote

import streamlit as st

from db.schema.tables import Flight
from debrislab.maps.events.results import EventMap
from debrislab.maps.products.report import MOST_LISTED
from labeling_app.pages.mapping.change import show_change
from labeling_app.pages.mapping.roads import show_roads
from labeling_app.pages.mapping.sending import offer_to_send
from labeling_app.pages.mapping.totals import show_totals
from labeling_app.pages.mapping.viewer import map_address, show_viewer
from labeling_app.pages.mapping.worst import show_worst
from labeling_app.pages.mapping.zones import show_zones
from labeling_app.pages.messages import in_page_words, show_outcome
from labeling_app.pages.visit import Visit


def show_result(visit: Visit, flight: Flight, made: EventMap, summary: dict[str, Any]) -> None:
    with st.container():
        if failures := summary["failures"]:
            show_outcome(
                "\n".join(failures[:MOST_LISTED]), failed=True, heading="Some imagery is not in this map"
            )
    show_totals(visit, flight, summary)
    left, right = st.columns([5, 2], gap="medium")
    with left:
        area = show_viewer(visit, flight, made, summary)
        _show_notes(summary)
    with right:
        with st.container():
            if area:
                offer_to_send(visit, flight, area)
        show_worst(made, summary)
    show_roads(visit, flight, made, summary)
    show_change(summary)
    show_zones(summary)


def offer_files(visit: Visit, made: EventMap) -> None:
    with st.popover("Download", icon=":material/download:"):
        for name, use in made.downloads().items():
            address = f"{map_address(visit, made)}/files/{quote(name)}"
            st.link_button(f"`{name}` &nbsp; {use}", address, type="tertiary")


def _show_notes(summary: dict[str, Any]) -> None:
    st.caption(
        f"With the labels of {summary['made_at'][:16].replace('T', ' ')} UTC. Updating takes in newer labels "
        "and zones, and runs the model only on new imagery."
    )
    if summary["notes"]:
        st.text(in_page_words("\n".join(summary["notes"][:MOST_LISTED])))
