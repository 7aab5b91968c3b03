"""The demo's tour, and what the demo is doing by itself."""

import streamlit as st

from debrislab.demo.going_on import DemoState, demo_state, start_going_on
from debrislab.project.milestones import project_milestones
from debrislab.project.status import project_status
from debrislab.worker.state import worker_state
from labeling_app.pages.job_panel import is_live
from labeling_app.pages.messages import show_outcome
from labeling_app.pages.starting.stops import show_tour
from labeling_app.pages.visit import Visit, require_visit
from labeling_app.wording.first_steps import DEMO_STAGES, demo_news, tour


def show_demo(visit: Visit) -> None:
    state = demo_state(visit.project)
    with st.expander("Five things to try", expanded=True):
        if state.is_going:
            _follow(visit, project_status(visit.project).round)
        else:
            _show_tour(visit)
            _offer_to_go_on(visit, state)


def _show_tour(visit: Visit) -> None:
    show_tour(visit, tour(project_milestones(visit.project, project_status(visit.project))))
    st.caption(
        "The scene is a drawing and the team is simulated, so the model does better than on real imagery. "
        "The team has left tiles that your answer finishes, and labels no more: finish any others with the "
        "answers they have."
    )


@st.fragment(run_every=2)
def _follow(visit: Visit, shown_round: int) -> None:
    require_visit(visit.site)  # A fragment runs without the rest of the page.
    state = demo_state(visit.project)
    if not state.is_going or project_status(visit.project).round != shown_round:
        st.rerun()
    _show_tour(visit)
    job = state.last_job
    if job and is_live(job):
        doing = f"{DEMO_STAGES[job.kind]}: {job.step or 'Starting'}"
        share = min(job.done / job.total, 1.0) if job.total else 0.0
    else:
        doing, share = worker_state(visit.project).doing or "Starting", 0.0
    st.text(f"The demo goes on by itself. {doing} …")
    st.progress(share)


def _offer_to_go_on(visit: Visit, state: DemoState) -> None:
    if job := state.stopped_by:
        show_outcome(
            demo_news(job), failed=True, partly=True, heading="The demo has stopped short of its map"
        )
    if state.next_job and st.button("Continue the demo", type="primary"):
        start_going_on(visit.project)
        st.rerun()
