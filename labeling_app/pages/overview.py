"""The lead's first page."""

import streamlit as st

from db.vocabulary import TileState
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import done
from labeling_app.pages.visit import Visit
from labeling_app.workflows.settling import finish_unfinished
from labeling_app.workflows.status import project_status
from labeling_app.workflows.wording import counted
from training.weights import weights_present


def show_overview(visit: Visit) -> None:
    status = project_status(visit.project)
    start_page(f"Round {status.round}")
    if not status.count():
        st.info("Begin under Project, Add imagery.")
    for column, state in zip(st.columns(len(TileState)), TileState, strict=True):
        column.metric(state.capitalize(), status.count(state=state), border=True)
    if status.staffing_warning:
        st.warning(status.staffing_warning)
    if not weights_present(visit.project.settings.training.backbone):
        st.warning("The model's weights are not on this computer yet. Fetch them under Models.")
    if status.unfinished and st.button("Finish tiles with the answers they have"):
        done(f"Finished {counted(finish_unfinished(visit.project, visit.user), 'tile')}.")
