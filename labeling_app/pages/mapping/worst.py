"""The list of a map's worst areas."""

from typing import Any

import streamlit as st

from debrislab.maps.events.results import EventMap
from debrislab.maps.products.headline import share_text
from debrislab.maps.products.report import area_text
from debrislab.maps.products.worst import FOR_PILES
from labeling_app.pages.mapping.viewer import look_at


def show_worst(made: EventMap, summary: dict[str, Any]) -> None:
    areas = summary["worst_areas"]
    with st.container(gap=None):
        st.markdown("**Worst areas**")
        if areas:
            st.caption(
                f"Up to {FOR_PILES} squares of 50 m with the most piles, then others by debris. Click one."
            )
        else:
            st.caption(
                "No square holds more than a speck." if summary["debris_m2"] else "No debris was found."
            )
    with st.container(gap=None):
        for number, area in enumerate(areas, 1):
            piles = f"{share_text(area['high_m2'] / area['debris_m2'])} piles"
            place = f"{area['latitude']:.5f}, {area['longitude']:.5f}"
            label = f"**{number}** &nbsp; {area_text(area['debris_m2'])}, {piles} &nbsp; :gray[{place}]"
            st.button(label, type="tertiary", key=f"worst-{number}", on_click=look_at, args=(made, area))
