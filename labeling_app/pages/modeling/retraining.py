"""Ending a round, and the weights that it starts from."""

import streamlit as st

from db.schema.vocabulary import JobKind, Split, TileState
from debrislab.jobs.requests import FetchWeights, ImportModel, Retrain
from debrislab.messages.counting import counted, rough_time
from debrislab.project.backbone import backbone_choices, downloads_for
from debrislab.project.status import project_models, project_status
from debrislab.rounds.expected_time import expected_thorough_time
from debrislab.rounds.held_out_scores import scores_on_test, usable_tiles
from debrislab.rounds.training_run import TrainingRun
from labeling_app.pages.job_panel import is_live, show_job, start_and_follow
from labeling_app.pages.layout import as_shown
from labeling_app.pages.messages import show_outcome, showing_errors
from labeling_app.pages.modeling.live import show_live
from labeling_app.pages.modeling.worker import show_worker
from labeling_app.pages.visit import Visit
from training.settings import Preset

_ASKED = "backbone_asked_for"


def show_retraining(visit: Visit, busy: bool) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        _show_retrain(visit, busy)
    with right:
        _show_backbone(visit, busy)
        show_live(visit)
        show_worker(visit)


def _show_retrain(visit: Visit, busy: bool) -> None:
    status = project_status(visit.project)
    models = (
        [status.model] if status.model else [one for one in project_models(visit.project) if not one.live]
    )
    for number, score in scores_on_test(visit.project, [one.id for one in models[:1]]).items():
        st.subheader(f"Model {number} on the test tiles", anchor=False)
        st.write(str(score))
    st.subheader(f"End round {status.round}", anchor=False)
    st.write(
        "Retraining learns from the complete tiles, then chooses and pre-labels the next round. "
        "People can go on labeling meanwhile, and unfinished tiles carry over."
    )
    positives = {}
    for split, use in ((Split.TRAIN, "to train on"), (Split.VAL, "to score on")):
        tiles, positives[split] = usable_tiles(visit.project, split)
        st.write(f"- {counted(tiles, 'tile')} {use}, {positives[split]:,} with debris")
    if not positives[Split.TRAIN]:
        st.info(
            "A model needs complete train tiles with debris to learn from. Label more, or settle held tiles."
        )
    elif not positives[Split.VAL] and not visit.project.settings.rounds.live_model:
        st.info("No complete val tile has debris yet, so a new model can't be scored, and won't be promoted.")
    if held := status.count(state=TileState.HELD, positive=True):
        st.warning(
            f"Still held, and so left out: {counted(held, 'positive tile')}. Settle them under Review."
        )
    with st.container(horizontal=True):
        today = status.round, visit.project.settings.training.backbone
        shown = as_shown("retrain", today)
        pressed = st.button(
            "Retrain", type="primary", disabled=busy or not positives[Split.TRAIN], key="retrain"
        )
        stopped = not busy and TrainingRun(visit.project).can_resume
        if stopped and st.button(
            "Resume the stopped run", help="From its last checkpoint, on the labels it had."
        ):
            start_and_follow(visit, Retrain(resume=True))
    preset: Preset | None = None
    if _offer_thorough(visit, disabled=busy or not positives[Split.TRAIN]):
        pressed, preset = True, "thorough"
    if pressed and shown != today:
        show_outcome(
            f"This page was out of date: it is now round {today[0]}, with {today[1]}. Look again.",
            failed=True,
        )
    elif pressed:
        start_and_follow(visit, Retrain(preset=preset))


def _offer_thorough(visit: Visit, disabled: bool) -> bool:
    """Whether it was asked for."""
    st.markdown("**For the model that will make the map**")
    st.write(
        "A thorough retrain also trains part of the backbone, which helps most once a few hundred tiles "
        "with debris are labelled. It ends the round too, and its model is judged on val like any other."
    )
    with showing_errors():
        expected = expected_thorough_time(visit.project)
        where = "at this computer's last pace" if expected.measured else "on two cores of a laptop"
        st.write(f"Expected training time: {rough_time(expected.seconds)}, {where}.")
    return st.button("Train thoroughly", disabled=disabled, key="retrain-thoroughly")


def _show_backbone(visit: Visit, busy: bool) -> None:
    st.subheader("Backbone", anchor=False)
    _choose_backbone(visit, busy)
    current = visit.project.settings.training.backbone
    fetching = is_live(show_job(visit, [JobKind.FETCH_WEIGHTS]))
    downloads = downloads_for(current)
    if downloads.has_weights:
        st.success("Its weights are on this computer: retraining needs no internet.")
    elif not fetching:
        st.warning("Its weights are not on this computer. Fetch them while you have internet.")
        if st.button("Fetch the weights", key=f"fetch-{current}"):
            start_and_follow(visit, FetchWeights(backbone=current))
    meaning = (
        "The paper's CLIPSeg, from Hugging Face. Once imported, it pre-labels, and rounds start from it."
    )
    if downloads.has_published:
        if st.button("Import the published model", disabled=busy, help=meaning):
            start_and_follow(visit, ImportModel())
    elif st.button("Fetch the published model", disabled=fetching, help=meaning):
        start_and_follow(visit, FetchWeights(backbone=downloads.backbone_of_published, published=True))


def _choose_backbone(visit: Visit, busy: bool) -> None:
    with st.container(), showing_errors():
        if asked := st.session_state.pop(_ASKED, None):
            chosen, seen = ({"training": {"backbone": name}} for name in asked)
            visit.project.change_settings(chosen, seen=seen, lead_id=visit.user.id)
            st.rerun()
    current = visit.project.settings.training.backbone
    names, key = backbone_choices(current), "backbone"

    def ask() -> None:
        """That of the run which drew the list, so `current` is what the lead saw."""
        st.session_state[_ASKED] = st.session_state[key], current

    st.session_state[key] = current
    label = "clipseg is the paper's; dinov2 is smaller, and faster without a GPU"
    st.selectbox(label, names, disabled=busy, key=key, on_change=ask)
