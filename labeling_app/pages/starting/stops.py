"""A row of numbered cards, each with a link to its page."""

from collections.abc import Sequence

import streamlit as st

from labeling_app.pages.visit import Visit
from labeling_app.wording.first_steps import Stop


def show_first_steps(visit: Visit, steps: Sequence[Stop]) -> None:
    with st.expander("The way to a checked total", expanded=True):
        for number, (column, step) in enumerate(zip(st.columns(len(steps)), steps, strict=True), 1):
            with column.container(gap=None):
                icon = "check_circle" if step.is_reached else f"counter_{number}"
                st.page_link(visit.pages[step.page], label=step.title, icon=f":material/{icon}:")
                st.caption(":green[Done]" if step.is_reached else step.advice)


def show_tour(visit: Visit, stops: Sequence[Stop]) -> None:
    for number, (column, stop) in enumerate(zip(st.columns(len(stops)), stops, strict=True), 1):
        with column.container(gap=None):
            st.page_link(
                visit.pages[stop.page], label=f"**{stop.title}**", icon=f":material/counter_{number}:"
            )
            st.caption(stop.advice if stop.is_reached else f":orange[Not ready yet.] {stop.advice}")
