"""Editing what annotators are told."""

import streamlit as st

from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import done, showing_errors
from labeling_app.pages.visit import Visit
from labeling_app.workflows import guidelines
from labeling_app.workflows.previews import preview

EXAMPLE_COLUMNS = 4


def show_guidelines(visit: Visit) -> None:
    project = visit.project
    start_page("Guidelines")
    with st.form("guidelines", border=False):
        text = st.text_area(
            "Annotators open these with one key. Plain text, with a blank line between paragraphs.",
            guidelines.guideline_text(project),
            height=280,
            max_chars=guidelines.MAX_TEXT_LENGTH,
        )
        if st.form_submit_button("Save", type="primary"):
            guidelines.set_guideline_text(project, text)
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
