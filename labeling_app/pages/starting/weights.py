"""Weights that this computer lacks: whether they can be had, and what to do if not."""

from concurrent.futures import Future, ThreadPoolExecutor

import streamlit as st

from db.schema.vocabulary import JobKind, JobState
from debrislab.jobs.control import recent_jobs
from debrislab.jobs.requests import FetchWeights
from debrislab.project.backbone import backbone_choices, downloads_for
from debrislab.project.hub_check import hub_refusal
from debrislab.worker.watching import worker_is_on
from labeling_app.pages.job_panel import is_live, show_job, start_and_follow
from labeling_app.pages.messages import in_page_words, showing_errors
from labeling_app.pages.visit import Visit
from labeling_app.wording.first_steps import WITHOUT_WEIGHTS

ASK_AGAIN_SECONDS = 600


def show_missing_weights(visit: Visit) -> None:
    backbone = visit.project.settings.training.backbone
    job = next(iter(recent_jobs(visit.project, [JobKind.FETCH_WEIGHTS])), None)
    if is_live(job):
        show_job(visit, [JobKind.FETCH_WEIGHTS])
        return
    refusal = None
    if job and job.state is JobState.FAILED and FetchWeights.of(job).backbone == backbone:
        refusal = job.outcome
    elif worker_is_on() and (answer := _ask_the_hub(backbone)).done():
        refusal = answer.result()
    elif worker_is_on():
        _await(answer)
    with st.container(border=True, gap="xsmall"):
        if refusal:
            st.markdown(":orange[:material/warning: **The model's weights can't be fetched**]")
            st.text(f"{WITHOUT_WEIGHTS}\n{in_page_words(refusal)}")
        else:
            st.write("**The model's weights are not on this computer.** Get them while you have internet.")
        row = st.container(horizontal=True)
        for other in backbone_choices(backbone) if refusal else ():
            if other != backbone and row.button(f"Use {other} instead", type="primary"):
                _change_backbone(visit, backbone, other)
        if row.button("Try again" if refusal else "Download them", key=f"download-{backbone}"):
            start_and_follow(visit, FetchWeights(backbone=backbone))


@st.cache_resource(ttl=ASK_AGAIN_SECONDS, show_spinner=False)
def _ask_the_hub(backbone: str) -> Future[str | None]:
    """On a thread: a dead network takes ten seconds to say so."""
    return ThreadPoolExecutor(1).submit(hub_refusal, backbone)


@st.fragment(run_every=1)
def _await(answer: Future[str | None]) -> None:
    if answer.done():
        st.rerun()


def _change_backbone(visit: Visit, seen: str, chosen: str) -> None:
    with showing_errors():
        new, old = ({"training": {"backbone": name}} for name in (chosen, seen))
        visit.project.change_settings(new, seen=old, lead_id=visit.user.id)
        if downloads_for(chosen).has_weights:
            st.rerun()
        start_and_follow(visit, FetchWeights(backbone=chosen))
