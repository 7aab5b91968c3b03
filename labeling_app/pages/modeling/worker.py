"""What the background worker is doing, and what it could not do."""

import streamlit as st

from debrislab.worker.state import retry_chores, worker_state
from debrislab.worker.watching import worker_is_on
from labeling_app.pages.messages import show_outcome
from labeling_app.pages.visit import Visit


def show_worker(visit: Visit) -> None:
    if not worker_is_on():
        st.caption("Background work is switched off on this server, so only a retrain pre-labels.")
        return
    state = worker_state(visit.project)
    if state.doing:
        st.caption(f"In the background: {state.doing.lower()} …")
    for chore, failure in state.failures.items():
        show_outcome(failure.reason, failed=True, heading=f"In the background, {chore.lower()} failed")
    if state.failures and st.button("Try again", help="Otherwise it is tried again after a while."):
        retry_chores(visit.project)
        st.rerun()
