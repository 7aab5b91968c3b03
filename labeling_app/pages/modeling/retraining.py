"""Ending a round, and the weights that it starts from."""

import streamlit as st

from db.vocabulary import JobKind, Split, TileState
from labeling_app.pages.job_panel import start_and_follow
from labeling_app.pages.visit import Visit
from labeling_app.workflows.status import project_status
from labeling_app.workflows.training_run import TrainingRun
from labeling_app.workflows.wording import counted
from training.weights import BACKBONE_NAMES, weights_present


def show_retraining(visit: Visit, busy: bool) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        _show_retrain(visit, busy)
    with right:
        _show_backbone(visit, busy)


def _show_retrain(visit: Visit, busy: bool) -> None:
    status = project_status(visit.project)
    st.subheader(f"End round {status.round}", anchor=False)
    st.write(
        "Retraining learns from the complete tiles, then chooses and pre-labels the next round. "
        "People can go on labeling meanwhile, and unfinished tiles carry over."
    )
    positives = {split: status.count(state=TileState.COMPLETE, split=split, positive=True) for split in Split}
    for split, use in ((Split.TRAIN, "to train on"), (Split.VAL, "to score on")):
        tiles = status.count(state=TileState.COMPLETE, split=split)
        st.write(f"- {counted(tiles, 'tile')} {use}, {positives[split]:,} with debris")
    if not positives[Split.TRAIN]:
        st.info(
            "A model needs complete train tiles with debris to learn from. Label more, or settle held tiles."
        )
    elif not positives[Split.VAL]:
        st.info("No complete val tile has debris yet, so a new model can't be scored, and won't be promoted.")
    if held := status.count(state=TileState.HELD, positive=True):
        st.warning(
            f"Still held, and so left out: {counted(held, 'positive tile')}. Settle them under Review."
        )
    with st.container(horizontal=True):
        if st.button("Retrain", type="primary", disabled=busy or not positives[Split.TRAIN]):
            start_and_follow(visit, JobKind.RETRAIN)
        stopped = not busy and TrainingRun(visit.project).can_resume
        if stopped and st.button(
            "Resume the stopped run", help="From its last checkpoint, on the labels it had."
        ):
            start_and_follow(visit, JobKind.RETRAIN, resume=True)


def _show_backbone(visit: Visit, busy: bool) -> None:
    st.subheader("Backbone", anchor=False)
    current = visit.project.settings.training.backbone
    names = list(dict.fromkeys([*BACKBONE_NAMES, current]))
    label = "clipseg is the paper's; dinov2 is smaller, and faster without a GPU"
    chosen = st.selectbox(label, names, names.index(current), disabled=busy, key=f"backbone-{current}")
    if chosen != current:
        visit.project.change_settings({"training": {"backbone": chosen}})
        st.rerun()
    if weights_present(current):
        st.success("Its weights are on this computer: retraining needs no internet.")
    else:
        st.warning("Its weights are not on this computer. Fetch them while you have internet.")
        if st.button("Fetch the weights", disabled=busy):
            start_and_follow(visit, JobKind.FETCH_WEIGHTS)
    meaning = "The paper's CLIPSeg, from Hugging Face. It pre-labels at once, and rounds start from it."
    if st.button("Import the published model", disabled=busy, help=meaning):
        start_and_follow(visit, JobKind.IMPORT_MODEL, file=None)
