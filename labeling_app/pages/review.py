"""Settling held tiles."""

import streamlit as st

from db.answers import tile_answers
from db.packing import unpack
from db.tiles import list_tiles
from db.vocabulary import TileState
from labeling_app.pages.editor import show_editor
from labeling_app.pages.layout import start_page
from labeling_app.pages.visit import Visit
from labeling_app.workflows.merging import Merger
from labeling_app.workflows.previews import preview
from labeling_app.workflows.settling import Order, carry_out


def show_review(visit: Visit) -> None:
    project = visit.project
    with project.store.read() as session:
        held = list_tiles(session, [TileState.HELD])
        if not held:
            start_page("Review")
            st.info("No tile is held.")
            return
        answers = tile_answers(session, held[0])
        masks = {"Image": None, "Consensus": Merger(project, session).consensus(answers)}
        masks |= {answer.user.name: unpack(answer.mask, answers.tile) for answer in answers.masks}
    tile = answers.tile
    if st.session_state.get("correcting") == tile.id:
        if show_editor(
            visit.component_data(mode="correct", tile=tile.id, basis=answers.basis), key="correct"
        ):
            st.rerun()
        return
    start_page("Review")
    for column, (name, mask) in zip(st.columns(len(masks)), masks.items(), strict=True):
        column.image(preview(project, tile, mask, 512), width="stretch")
        column.text(name)
    if st.button("Accept the consensus", key=f"accept-{tile.id}-{answers.basis}", type="primary"):
        carry_out(project, visit.user, [Order(tile=tile.id, basis=answers.basis, action="consensus")])
        st.rerun()
    if st.button("Correct it"):
        st.session_state["correcting"] = tile.id
        st.rerun()
