"""Choosing an earlier flight on the Map page, and what changed since it."""

from typing import Any

import streamlit as st

from db.schema.tables import Flight
from debrislab.maps.events.earlier import compared_with, earlier_flights
from debrislab.maps.events.results import EventMap
from debrislab.maps.products.headline import rough_count
from debrislab.maps.products.report import area_text, range_text
from debrislab.maps.products.topic_wording import (
    CHECKED_BASIS,
    CHECKED_FLIGHTS,
    change_basis,
    flight_text,
    not_compared,
)
from debrislab.project.status import project_flights
from labeling_app.pages.mapping.figures import show_figure

KINDS = ("cleared", "remaining", "new")


def ask_since(flight: Flight, made: EventMap, last_asked: int | None) -> int | None:
    """The id of the flight to compare with. At first it is the one that this map was last compared with."""
    if not (others := earlier_flights(flight, project_flights(made.project))):
        return None
    names: dict[int | None, str] = {None: "No other flight"}
    names |= {other.id: flight_text(other.name, other.date) for other in others}
    shown = compared_with(made, others)
    usual = last_asked if last_asked and last_asked in names else shown.id if shown else None
    return st.selectbox(
        "Compare with",
        names,
        list(names).index(usual),
        format_func=names.__getitem__,
        placeholder=names[None],
        key=f"since-{made.flight_id}-{made.model_id}",
        help="When the map is made or updated, that flight is mapped too, with the same model.",
        width=190,
    )


def show_change(summary: dict[str, Any]) -> None:
    if not (change := summary.get("change")):
        return
    st.markdown("**What changed**")
    st.text(f"Since flight {flight_text(change['since']['name'], change['since']['date'])}.")
    if checked := change["checked_debris_m2"]:
        for column, (flight, total) in zip(st.columns(len(KINDS) + 1), checked.items(), strict=False):
            show_figure(column, CHECKED_FLIGHTS[flight], f"{total['value']:,} m²", range_text(total))
        st.caption(CHECKED_BASIS)
    for reason, m2 in not_compared(change).items():
        st.text(f"Not compared: {area_text(m2)} where {reason}.")
    if change["compared_m2"]:
        _show_counts(change)
    elif not not_compared(change):
        st.caption("The two flights show no ground in common.")


def _show_counts(change: dict[str, Any]) -> None:
    *columns, last = st.columns(len(KINDS) + 1)
    for column, kind in zip(columns, KINDS, strict=True):
        column.metric(f"{kind.capitalize()}, unchecked", area_text(rough_count(change[f"{kind}_m2"])))
    last.metric("Ground compared", area_text(change["compared_m2"]))
    st.caption(change_basis(change))
    rows = [
        {"Layer": layer["name"], "Zone": zone["name"]}
        | {f"{kind.capitalize()}, unchecked, m²": round(rough_count(zone[f"{kind}_m2"])) for kind in KINDS}
        | {"Compared": zone["coverage"]}
        for layer in change["zone_layers"]
        for zone in layer["top"]
    ]
    if rows:
        st.dataframe(rows, height="content")
