"""The settings that a lead changes most. The rest are in debrislab.toml."""

from typing import Any

import streamlit as st

from debrislab.messages.counting import counted
from debrislab.project.settings import MAX_ANNOTATORS, DatasetSettings, ProjectSettings
from debrislab.review.rule_previews import preview_annotators
from labeling_app.pages.layout import as_shown, start_page
from labeling_app.pages.messages import done, showing_errors
from labeling_app.pages.steps import Proposal, propose
from labeling_app.pages.visit import Visit
from labeling_app.wording.steps import forecast_in_words

Values = dict[str, dict[str, Any]]


def show_settings(visit: Visit) -> None:
    start_page(visit, "Settings")
    shown = as_shown("save-settings", visit.project.settings)
    with st.form("settings"):
        left, right = st.columns(2, gap="large")
        with left:
            typed = _ask(shown)
        with right:
            typed["dataset"] = _ask_terms(shown.dataset)
        saved = st.form_submit_button("Save", type="primary", key="save-settings")
    if saved:
        with showing_errors():
            _save(visit, shown, typed)
    st.caption("Training and server settings are in debrislab.toml, in the project's folder.")


def _ask(settings: ProjectSettings) -> Values:
    st.markdown("**For labeling**")
    annotators = st.number_input(
        "People who answer each tile",
        1,
        MAX_ANNOTATORS,
        settings.labeling.annotators_per_tile,
        help="Tiles that people have finished under a lower number keep it. You see the counts first.",
    )
    round_tiles = st.number_input("Tiles in a round", 1, 100_000, settings.rounds.tiles)
    gold_percent = st.number_input(
        "Gold tiles mixed in unseen, for every 100 real ones", 0.0, 50.0, 100 * settings.gold.rate, 1.0, "%g"
    )
    practice = st.number_input("Gold tiles that a newcomer practises on", 0, 20, settings.gold.practice_tiles)
    return {
        "labeling": {"annotators_per_tile": annotators},
        "rounds": {"tiles": round_tiles},
        "gold": {"rate": round(gold_percent / 100, 4), "practice_tiles": practice},
    }


def _ask_terms(terms: DatasetSettings) -> dict[str, str]:
    st.markdown("**For the datasheet in every export**")
    return {
        "title": st.text_input("Title of the dataset", terms.title),
        "licence": st.text_input("Licence", terms.licence, placeholder="Such as CC BY 4.0"),
        "citation": st.text_area("Citation", terms.citation, placeholder="Text or BibTeX"),
        "imagery_credit": st.text_input(
            "Credit for the imagery", terms.imagery_credit, placeholder="Whose it is, and on what terms"
        ),
    }


def _save(visit: Visit, shown: ProjectSettings, typed: Values) -> None:
    """Only what the lead changed, so that another lead's change to the rest stands."""
    was = shown.model_dump()
    changes = {
        table: {key: value for key, value in values.items() if value != was[table][key]}
        for table, values in typed.items()
    }
    seen = {table: {key: was[table][key] for key in values} for table, values in changes.items()}

    def run() -> tuple[str, int | None]:
        return "Saved the settings.", visit.project.change_settings(changes, seen=seen, lead_id=visit.user.id)

    if not changes["labeling"]:
        done(*run())
    before, after = shown.labeling.annotators_per_tile, changes["labeling"]["annotators_per_tile"]
    forecast, staying = preview_annotators(visit.project, after)
    lines = forecast_in_words(forecast)
    if after > before and staying:
        lines.append(
            f"People have finished {counted(staying, 'tile')} under a lower number, and those stay finished. "
            "If it was lowered by mistake, undo that under History, which reopens them too."
        )
    propose(Proposal(f"From {before} to {after} for each tile?", lines, "Change it", run))
