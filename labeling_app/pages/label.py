"""The annotator's workplace."""

import streamlit as st

from labeling_app.pages.editor import show_editor
from labeling_app.pages.visit import Visit


def show_label(visit: Visit) -> None:
    if visit.user.left_out:
        st.warning(
            "A lead has left your work out of the consensus for now, so you get no tiles. Ask them why."
        )
    show_editor(visit.component_data(mode="label"))
