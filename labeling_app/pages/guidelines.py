"""Editing what annotators are told."""

import streamlit as st

from debrislab.labeling import guidelines
from debrislab.project.previews import preview
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import done, showing_errors
from labeling_app.pages.visit import Visit

EXAMPLE_COLUMNS = 4
_BASIS = "guidelines-basis"


def show_guidelines(visit: Visit) -> None:
    project = visit.project
    start_page(visit, "Guidelines")
    # The box keeps its text from run to run, so what that text began from is kept with it.
    if "guidelines-text" not in st.session_state:
        st.session_state["guidelines-text"] = st.session_state[_BASIS] = guidelines.guideline_text(project)
    with st.form("guidelines", border=False):
        text = st.text_area(
            "Annotators open these with one key. Plain text, with a blank line between paragraphs.",
            height=280,
            max_chars=guidelines.MAX_TEXT_LENGTH,
            key="guidelines-text",
        )
        if st.form_submit_button("Save", type="primary"):
            # Their text stays in the box, and a second Save is based on what the refusal has shown them.
            shown, st.session_state[_BASIS] = st.session_state[_BASIS], guidelines.guideline_text(project)
            with showing_errors():
                guidelines.set_guideline_text(project, text, shown)
                del st.session_state["guidelines-text"]
                done("Saved the guidelines.")

    st.subheader("Examples", anchor=False)
    columns = st.columns(EXAMPLE_COLUMNS)
    for place, example in enumerate(guidelines.example_tiles(project)):
        with columns[place % EXAMPLE_COLUMNS]:
            st.image(preview(project, example.tile, example.mask, side=384), width="stretch")
            st.text(example.caption)
            if st.button("Remove", key=f"remove-{example.tile.id}"):
                guidelines.remove_example(project, example.tile.id)
                st.rerun()
    _offer_example(visit)


def _offer_example(visit: Visit) -> None:
    candidates = {tile.name: tile for tile in guidelines.example_candidates(visit.project)}
    if not candidates:
        st.info("Complete tiles can be added here as examples. There are none yet.")
        return
    form, picture = st.container(border=True).columns([2, 1])
    tile = candidates[form.selectbox("Add a complete tile (those with debris come first)", candidates)]
    picture.image(preview(visit.project, tile, guidelines.finished_mask(visit.project, tile.id)))
    caption = form.text_input(
        "What it shows", max_chars=guidelines.MAX_CAPTION_LENGTH, key=f"caption-{tile.id}"
    )
    if form.button("Add as an example"):
        with showing_errors():
            guidelines.add_example(visit.project, tile.id, caption)
            st.rerun()
