"""Freeing the space that old models and their training sets take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import streamlit as st

from db.schema.tables import Model
from debrislab.jobs.control import start_job
from debrislab.jobs.requests import Compact, Request
from debrislab.messages.counting import counted, in_bytes
from debrislab.rounds.model_deletion import plan_deletion
from debrislab.rounds.training_sets import bytes_in_copies, sets_with_copies
from labeling_app.pages.messages import showing_errors
from labeling_app.pages.steps import Proposal, propose
from labeling_app.pages.visit import Visit
from labeling_app.wording.results import deletion_in_words


def show_space(visit: Visit, models: Sequence[Model], busy: bool) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        _show_deleting(visit, [model for model in models if not (model.is_current or model.live)], busy)
    if folders := list(sets_with_copies(visit.project).values()):
        with right:
            _show_compacting(visit, folders, busy)


def _show_deleting(visit: Visit, old: Sequence[Model], busy: bool) -> None:
    st.subheader("Delete old models", anchor=False)
    st.write("Any but the current one. You see first what goes with them, and the space it frees.")
    names = {model.id: f"Model {model.id}, from round {model.round_id}" for model in old}
    chosen = st.multiselect("Models to delete", names, format_func=names.__getitem__, key="models-to-delete")
    if st.button("Delete …", disabled=busy or not chosen) and chosen:
        with showing_errors():
            plan = plan_deletion(visit.project, chosen)
            count = counted(len(plan.models), "model")
            propose(
                Proposal(
                    f"Delete {count}?",
                    deletion_in_words(plan),
                    f"Delete {count} for good",
                    lambda: _start(visit, plan.request),
                )
            )


def _show_compacting(visit: Visit, folders: Sequence[Path], busy: bool) -> None:
    sets = counted(len(folders), "training set")
    st.subheader("Store each picture once", anchor=False)
    st.write(f"An older debrislab wrote {sets} with a copy of every picture. Backups hold those copies too.")
    if st.button("Compact …", disabled=busy):
        with st.spinner("Measuring"):
            size = bytes_in_copies(visit.project, folders)
        lines = [
            f"This frees about {in_bytes(size)}, here and in each later backup.",
            "Nothing is lost: under All models, each training set can still be exported as it was.",
        ]
        propose(Proposal(f"Compact {sets}?", lines, "Compact them", lambda: _start(visit, Compact())))


def _start(visit: Visit, request: Request[Any]) -> NoReturn:
    """The job's own panel then says what was done."""
    start_job(visit.project, request)
    st.rerun()
