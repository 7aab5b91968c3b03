"""Retraining, and the models that it has made."""

from typing import Any

import streamlit as st

from db.vocabulary import JobKind, Split, TileState
from labeling_app.pages.job_panel import is_live, show_job
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import showing_errors
from labeling_app.pages.visit import Visit
from labeling_app.workflows.job_control import MODEL_JOBS, start_job
from labeling_app.workflows.status import Status, project_models, project_status
from labeling_app.workflows.wording import counted
from training.weights import BACKBONE_NAMES, weights_present


def show_models(visit: Visit) -> None:
    start_page("Models")
    busy = is_live(show_job(visit, MODEL_JOBS))
    status = project_status(visit.project)
    left, right = st.columns(2, gap="large")
    with left:
        _show_retrain(visit, status, busy)
    with right:
        _show_backbone(visit, busy)
    _show_history(visit, busy)


def _start(visit: Visit, kind: JobKind, **arguments: Any) -> None:
    with showing_errors():
        start_job(visit.project, kind, arguments)
        st.rerun()


def _show_retrain(visit: Visit, status: Status, busy: bool) -> None:
    st.subheader(f"End round {status.round}", anchor=False)
    st.write(
        "Retraining learns from the complete tiles, then chooses and pre-labels the next round. "
        "People can go on labeling meanwhile, and unfinished tiles carry over."
    )
    for split, use in ((Split.TRAIN, "to train on"), (Split.VAL, "to score on")):
        tiles = status.count(state=TileState.COMPLETE, split=split)
        positives = status.count(state=TileState.COMPLETE, split=split, positive=True)
        st.write(f"- {counted(tiles, 'tile')} {use}, {positives:,} with debris")
    if held := status.count(state=TileState.HELD, positive=True):
        st.warning(
            f"Still held, and so left out: {counted(held, 'positive tile')}. Settle them under Review."
        )
    if st.button("Retrain", type="primary", disabled=busy or not status.count(state=TileState.COMPLETE)):
        _start(visit, JobKind.RETRAIN)


def _show_backbone(visit: Visit, busy: bool) -> None:
    st.subheader("Backbone", anchor=False)
    current = visit.project.settings.training.backbone
    names = list(dict.fromkeys([*BACKBONE_NAMES, current]))
    chosen = st.selectbox(
        "clipseg is the paper's; dinov2 is smaller, and faster without a GPU",
        names,
        index=names.index(current),
        disabled=busy,
        key=f"backbone-{current}",
    )
    if chosen != current:
        visit.project.change_settings({"training": {"backbone": chosen}})
        st.rerun()
    if weights_present(current):
        st.success("Its weights are on this computer: retraining needs no internet.")
        return
    st.warning("Its weights are not on this computer. Fetch them while you have internet.")
    if st.button("Fetch the weights", disabled=busy):
        _start(visit, JobKind.FETCH_WEIGHTS)


def _show_history(visit: Visit, busy: bool) -> None:
    for model in project_models(visit.project):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            with st.container(gap="xsmall"):
                badge = " :green-badge[pre-labels now]" if model.is_current else ""
                st.markdown(f"**Model {model.id}**, from round {model.round_id}{badge}")
                st.text(f"At the time: {model.verdict}\nBackbone {model.backbone}; saved in {model.folder}")
            action = "Pre-label again" if model.is_current else "Use this model"
            if st.button(action, key=f"promote-{model.id}", disabled=busy):
                _start(visit, JobKind.PRELABEL, model_id=model.id)
