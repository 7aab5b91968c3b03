"""Big steps: each is shown with its counts before it runs, and then offers its Undo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st

from debrislab.project.history import undo_step
from labeling_app.pages.messages import done, show_outcome, showing_errors, take_pending
from labeling_app.pages.visit import Visit
from labeling_app.wording.steps import undone_in_words

_PROPOSED = "proposed_step"


@dataclass(frozen=True)
class Proposal:
    title: str
    lines: Sequence[str]
    """Plain text."""
    button: str
    run: Callable[[], tuple[str, int | None]]
    """Returns what was done, and its step in the history."""


def propose(proposal: Proposal) -> None:
    """What is confirmed is this very proposal, and once, however the project has changed meanwhile."""
    st.session_state[_PROPOSED] = proposal
    st.dialog(proposal.title, width="medium")(_ask)(proposal)


def _ask(proposal: Proposal) -> None:
    for line in proposal.lines:
        st.text(line)
    with st.container(horizontal=True):
        confirmed = st.button(proposal.button, type="primary", key="confirm-step")
        if st.button("Cancel", key="cancel-step"):
            st.rerun()
    if confirmed:
        if st.session_state.pop(_PROPOSED, None) is not proposal:
            st.rerun()
        with showing_errors(), st.spinner("Working"):
            done(*proposal.run())


def show_pending(visit: Visit) -> None:
    # The container is always there: an element that comes and goes would remount the components below it.
    with st.container():
        if asked := st.session_state.pop("step_to_undo", None):
            with showing_errors(), st.spinner("Undoing"):
                done(undone_in_words(undo_step(visit.project, asked, visit.user.id)))
        elif pending := take_pending():
            text, step = pending
            show_outcome(text)
            if step:
                undo = {"step_to_undo": step}
                st.button("Undo", icon=":material/undo:", on_click=st.session_state.update, args=(undo,))
