"""The settings that a lead changes most. The rest are in debrislab.toml."""

import streamlit as st

from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import done
from labeling_app.pages.visit import Visit
from labeling_app.workflows.settings import MAX_ANNOTATORS


def show_settings(visit: Visit) -> None:
    settings = visit.project.settings
    start_page("Settings")
    with st.form("settings", width=640):
        annotators = st.number_input(
            "People who answer each tile",
            1,
            MAX_ANNOTATORS,
            settings.labeling.annotators_per_tile,
            help="Applies to unfinished tiles and later ones. Complete and held tiles stay as they are.",
        )
        round_tiles = st.number_input("Tiles in a round", 1, 100_000, settings.rounds.tiles)
        gold_percent = st.number_input(
            "Gold tiles mixed in unseen, for every 100 real ones",
            0.0,
            50.0,
            100 * settings.gold.rate,
            1.0,
            "%g",
        )
        practice = st.number_input(
            "Gold tiles that a newcomer practises on", 0, 20, settings.gold.practice_tiles
        )
        if st.form_submit_button("Save", type="primary"):
            with st.spinner("Applying"):
                visit.project.change_settings(
                    {
                        "labeling": {"annotators_per_tile": annotators},
                        "rounds": {"tiles": round_tiles},
                        "gold": {"rate": round(gold_percent / 100, 4), "practice_tiles": practice},
                    }
                )
            done("Saved the settings.")
    st.caption("Training and server settings are in debrislab.toml, in the project's folder.")
