"""Whether a live model pre-labels, and why."""

import streamlit as st

from debrislab.project.status import project_models
from debrislab.rounds.live.attempts import LEAST_POSITIVES, can_refit, last_attempt
from labeling_app.pages.messages import showing_errors
from labeling_app.pages.visit import Visit

_ASKED = "live_model_asked_for"


def show_live(visit: Visit) -> None:
    project = visit.project
    st.subheader("Live model", anchor=False)
    with st.container(), showing_errors():
        if (asked := st.session_state.pop(_ASKED, None)) is not None:
            project.change_settings({"rounds": {"live_model": asked}}, lead_id=visit.user.id)
    st.session_state["live-model"] = is_on = project.settings.rounds.live_model
    st.toggle(
        "Fit a quick model as tiles are finished",
        key="live-model",
        on_change=lambda: st.session_state.update({_ASKED: st.session_state["live-model"]}),
        help="It pre-labels whenever it is the best there is, and each retrain is weighed against its kind.",
    )
    if not is_on:
        return
    live, last = next((model for model in project_models(project) if model.live), None), last_attempt(project)
    if live:
        st.text(f"Model {live.id} pre-labels now. {live.verdict}")
    elif not can_refit(project):
        st.text("It waits for the backbone's weights.")
    elif last is None:
        st.text(f"It starts once {LEAST_POSITIVES} train tiles with debris are complete.")
    elif last.model_id is None:
        st.text(f"None pre-labels now. {last.verdict}")
    else:
        st.text("It has made way for the current model. The next one has to beat that on new tiles.")
