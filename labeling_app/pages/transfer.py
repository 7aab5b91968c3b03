"""Labels out of the project and into it."""

import tempfile
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from db.vocabulary import JobKind, JobState
from imagery.names import safe_file_name
from labeling_app.pages.downloads import offer_csv
from labeling_app.pages.job_panel import is_live, show_job, start_and_follow
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import show_outcome, showing_errors
from labeling_app.pages.visit import Visit
from labeling_app.workflows.importing import MASK_SUFFIXES, ImportOptions, White, import_masks
from labeling_app.workflows.reviewing import decision_log


def show_transfer(visit: Visit) -> None:
    start_page("Export and import")
    left, right = st.columns(2, gap="large")
    with left:
        _show_export(visit)
        offer_csv("decisions", lambda: decision_log(visit.project), "Every decision by a lead, as CSV")
    with right:
        _show_import(visit)


def _show_export(visit: Visit) -> None:
    st.subheader("Export a dataset", anchor=False)
    st.write("The complete tiles, with their merged masks, each annotator's mask and the visual prompts.")
    include_held = st.checkbox("Include held tiles, as merged")
    button = st.container()
    job = show_job(visit, [JobKind.EXPORT])
    if job and job.state is JobState.DONE:
        st.link_button("Download", f"{visit.site.base}api/lead/exports/{job.id}", icon=":material/download:")
    if button.button("Export", type="primary", disabled=is_live(job)):
        start_and_follow(visit, JobKind.EXPORT, include_held=include_held)


def _show_import(visit: Visit) -> None:
    st.subheader("Import masks", anchor=False)
    st.write("One file a tile, named as the tile. Values: 0 no debris, 1 low density, 2 high density.")
    with st.form("import", border=False):
        uploads = st.file_uploader("Masks", type=MASK_SUFFIXES, accept_multiple_files=True)
        options = ImportOptions(
            annotator=st.text_input("Whose masks they are"),
            white=st.selectbox("In masks of only 0 and 255, what 255 is (--white-is)", White, index=None),
            as_consensus=st.checkbox("Take them as final"),
        )
        submitted = st.form_submit_button("Import", type="primary")
    if submitted and uploads:
        with showing_errors(), st.spinner("Importing"), tempfile.TemporaryDirectory() as scratch:
            files = [_saved(upload, Path(scratch, str(place))) for place, upload in enumerate(uploads)]
            result = import_masks(visit.project, files, options)
            show_outcome("\n".join([*result.problems, result.summary()]), failed=bool(result.problems))


def _saved(upload: UploadedFile, folder: Path) -> Path:
    folder.mkdir()
    path = folder / safe_file_name(upload.name)
    path.write_bytes(upload.getvalue())
    return path
