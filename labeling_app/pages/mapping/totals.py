"""What the Map page leads with: the estimate as it is now, or else the model's count, and their volume."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from consensus.classes import DEBRIS_CLASSES
from consensus.errors import DebrislabError
from consensus.volumes import MOST_DEPTH, checked_depths
from db.schema.tables import Flight
from debrislab.maps.products.headline import (
    estimate_basis,
    rough_count,
    share_text,
    volume_assumptions,
    volume_of,
)
from debrislab.maps.products.report import area_text, range_text
from debrislab.totals.depths import event_depths, set_depths
from debrislab.totals.estimating import flight_totals
from labeling_app.pages.layout import as_shown
from labeling_app.pages.mapping.checking import offer_to_check
from labeling_app.pages.mapping.figures import show_figure
from labeling_app.pages.messages import done, showing_errors
from labeling_app.pages.visit import Visit
from labeling_app.wording.totals import FIGURES, UNITS, span_text, volume_title


def show_totals(visit: Visit, flight: Flight, summary: dict[str, Any] | None) -> None:
    """`summary` is that of the map on the page, if there is one."""
    totals = flight_totals(visit.project, flight)
    estimate = asdict(totals)["estimate"]
    volume = volume_of(totals.estimate, summary, event_depths(flight.event))
    with st.container():
        if estimate or summary:
            _show_areas(estimate, summary)
        if volume:
            for column, (unit, name) in zip(st.columns(len(FIGURES) + 1), UNITS.items(), strict=False):
                column.metric(f"{volume_title(volume)}, {name}", span_text(volume[unit]))
            st.caption(volume_assumptions(volume))
        if summary and (summary.get("estimate"), summary.get("volume")) != (estimate, volume):
            st.info("The report and the other files have older figures. Update the map to bring these in.")
    offer_to_check(visit, flight, totals)
    with st.container():
        if estimate or summary:
            _ask_depths(visit, flight)


def _show_areas(estimate: dict[str, Any] | None, summary: dict[str, Any] | None) -> None:
    st.subheader("Debris, as checked by people" if estimate else "The model's unchecked count", anchor=False)
    *columns, last = st.columns(len(FIGURES) + 1)
    for column, (key, name) in zip(columns, FIGURES.items(), strict=True):
        if estimate:
            show_figure(column, name, f"{estimate[key]['value']:,} m²", range_text(estimate[key]))
        elif summary:
            show_figure(column, name, area_text(rough_count(summary[key])), "unchecked")
    if summary:
        labelled = f"Labelled by people, {share_text(summary['labelled_m2'] / summary['mapped_m2'])}"
        show_figure(last, "Ground mapped", area_text(summary["mapped_m2"]), labelled)
    st.caption(
        estimate_basis(estimate, summary)
        if estimate
        else "False alarms grow with the clear ground, so this can be several times the true area."
    )


def _ask_depths(visit: Visit, flight: Flight) -> None:
    stored = as_shown(save := f"save-depths-{flight.event_id}", event_depths(flight.event))
    with (
        st.expander("Volume: how deep does the debris lie?"),
        st.form(f"depths-{flight.event_id}", border=False),
    ):
        st.caption(
            "In metres, from what your crews have seen. No depth is built in. Empty fields give no volume."
        )
        row, typed = st.container(horizontal=True, vertical_alignment="bottom"), {}
        for kind in DEBRIS_CLASSES:
            typed[kind.key] = [
                row.number_input(f"{kind.name}, {end}", 0.0, float(MOST_DEPTH), depth, step=0.05, width=180)
                for end, depth in zip(("least", "most"), stored.get(kind.key, (None, None)), strict=True)
            ]
        if row.form_submit_button("Save the depths", key=save):
            with showing_errors():
                whole = {key: (a, b) for key, (a, b) in typed.items() if a is not None and b is not None}
                if len(whole) < len(typed) and any(
                    depth is not None for ends in typed.values() for depth in ends
                ):
                    raise DebrislabError("Fill in all four depths, or none.")
                set_depths(visit.project, flight.event_id, checked_depths(whole), seen=stored)
                done("The depths are saved.")
