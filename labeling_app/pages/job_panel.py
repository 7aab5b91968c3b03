"""The newest job of some kinds: its progress while it runs, then its outcome."""

import time
from collections.abc import Callable, Collection
from typing import Any

import streamlit as st

from db.schema.tables import Job
from db.schema.vocabulary import LIVE_JOB_STATES, JobKind
from debrislab.jobs.control import cancel_job, recent_jobs, start_job
from debrislab.jobs.requests import Request
from labeling_app.pages.messages import in_page_words, show_outcome, showing_errors
from labeling_app.pages.visit import Visit, require_visit
from labeling_app.wording.jobs import event_of, outcome_of, title_of


def is_live(job: Job | None) -> bool:
    return job is not None and job.state in LIVE_JOB_STATES


def start_and_follow(visit: Visit, request: Request[Any]) -> None:
    with showing_errors():
        start_job(visit.project, request)
        st.rerun()


def show_job(
    visit: Visit, kinds: Collection[JobKind], while_running: Callable[[], None] = lambda: None
) -> Job | None:
    job = next(iter(recent_jobs(visit.project, kinds)), None)
    with st.container():
        if is_live(job):
            _follow(visit, kinds, while_running)
        elif job:
            outcome = outcome_of(job)
            started = time.strftime("%Y-%m-%d %H:%M", time.localtime(job.created_at))
            heading = f"Last {title_of(job)}: {outcome.verdict} (started {started})"
            failed, partly = outcome.verdict != "done", outcome.verdict.startswith(("partly", "needs"))
            show_outcome(str(outcome), failed=failed, partly=partly, heading=heading)
            if job.log:
                st.expander("Log").text(in_page_words(job.log))
    return job


@st.fragment(run_every=1)
def _follow(visit: Visit, kinds: Collection[JobKind], while_running: Callable[[], None]) -> None:
    require_visit(visit.site)  # A fragment runs without the rest of the page.
    job = recent_jobs(visit.project, kinds)[0]
    if not is_live(job):
        st.rerun()
    with st.container(border=True):
        step = " - ".join(filter(None, [event_of(job), job.step or "Starting"]))
        st.text(f"{step}: {job.done:,} of {job.total:,}" if job.total else f"{step} …")
        st.progress(min(job.done / job.total, 1.0) if job.total else 0.0)
        if job.log:
            st.text(in_page_words(job.log.strip()))
        with st.container():
            while_running()
        label = "Cancelling …" if job.cancel_requested else "Cancel"
        if st.button(label, key=f"cancel-job-{job.id}", disabled=job.cancel_requested):
            cancel_job(visit.project, job.id)
