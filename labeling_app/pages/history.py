"""The big steps that leads have taken, each with its Undo."""

import time

import streamlit as st

from db.schema.tables import Step, User
from db.schema.vocabulary import StepKind
from debrislab.project.history import list_steps, undo_step
from labeling_app.pages.layout import start_page
from labeling_app.pages.steps import Proposal, propose
from labeling_app.pages.visit import Visit
from labeling_app.wording.steps import step_in_words, undone_in_words

PAGE = 25
WHAT_UNDO_DOES = {
    StepKind.RULES: "The setting goes back, and the tiles follow it.",
    StepKind.LEAVE_OUT: "Their tiles are merged again. Settled ones stay settled.",
    StepKind.DECIDE: "Each tile goes back to the decision before. Decisions made since stay.",
    StepKind.IMPORT: "The masks that it replaced count again. Answers and decisions made since stay.",
    StepKind.ADD_TILES: "They go back to the pool, but for those that someone has worked on.",
    StepKind.RETURN_TILES: "Those that are still in the pool join the open round.",
    StepKind.RENAME: "It gets its earlier name back.",
    StepKind.FLIGHT: "The flight is again as it was, unless labels would be lost.",
    StepKind.SPLIT: "Each tile gets its earlier split back, unless a model has learnt from it since.",
}


def show_history(visit: Visit) -> None:
    start_page(visit, "History")
    st.caption("What changed many tiles at once. A decision about one tile is undone under Review.")
    count = st.session_state.get("steps-listed", PAGE)
    steps = list_steps(visit.project, count + 1)
    if not steps:
        st.info("Imports, changes of rule and other big steps will be listed here, each with an Undo.")
    for step in steps[:count]:
        _show_step(visit, step)
    if len(steps) > count:
        st.button("Show older ones", on_click=st.session_state.update, args=({"steps-listed": count + PAGE},))


def _show_step(visit: Visit, step: Step) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"step-{step.id}"):
        st.text(f"{step_in_words(step)}\n{_stamp(step.created_at, step.user)}", width="stretch")
        if step.undone_at:
            st.text(f"Undone {_stamp(step.undone_at, step.undone_by)}")
        elif step.kind in WHAT_UNDO_DOES and st.button("Undo", key=f"undo-{step.id}", icon=":material/undo:"):
            propose(
                Proposal(
                    "Undo this step?",
                    [step_in_words(step), WHAT_UNDO_DOES[step.kind]],
                    "Undo it",
                    lambda: (undone_in_words(undo_step(visit.project, step.id, visit.user.id)), None),
                )
            )


def _stamp(seconds: float, user: User | None) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds)) + (f", by {user.name}" if user else "")
