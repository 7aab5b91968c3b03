"""Labels out of the project and into it."""

import streamlit as st

from db.schema.vocabulary import JobKind, JobState
from debrislab.jobs.control import recent_jobs
from debrislab.jobs.requests import Export
from debrislab.messages.counting import dated
from debrislab.review.reviewing import decision_log
from debrislab.transfer.exporting import DATASET, EXPORT_FORMATS, export_archive_path
from imagery.label_formats import EXPORTERS
from labeling_app.pages.downloads import offer_csv
from labeling_app.pages.job_panel import is_live, show_job, start_and_follow
from labeling_app.pages.label_import import show_import
from labeling_app.pages.layout import start_page
from labeling_app.pages.visit import Visit

LOOKED_BACK = 20
_TITLES = {DATASET: "Dataset folder"} | {name: exporter.title for name, exporter in EXPORTERS.items()}
_DATASET_HINT = "For training: images, merged masks, each annotator's mask and the visual prompts."


def show_transfer(visit: Visit) -> None:
    start_page(visit, "Export and import")
    left, right = st.columns(2, gap="large")
    with left:
        _show_export(visit)
        offer_csv("decisions", lambda: decision_log(visit.project), "Every decision by a lead, as CSV")
    with right:
        show_import(visit)


def _show_export(visit: Visit) -> None:
    st.subheader("Export labels", anchor=False)
    st.write("The complete tiles, as a zip.")
    format = st.selectbox("Format of the export", EXPORT_FORMATS, format_func=_TITLES.__getitem__)
    st.caption(_DATASET_HINT if format == DATASET else EXPORTERS[format].hint)
    include_held = st.checkbox("Include held tiles, as merged")
    button = st.container()
    job = show_job(visit, [JobKind.EXPORT])
    _offer_newest(visit)
    if button.button("Export", type="primary", disabled=is_live(job)):
        start_and_follow(visit, Export(include_held=include_held, format=format))


def _offer_newest(visit: Visit) -> None:
    """It outlasts later exports that fail."""
    for job in recent_jobs(visit.project, [JobKind.EXPORT], LOOKED_BACK):
        if job.state is JobState.DONE and export_archive_path(visit.project, job.id).is_file():
            asked = Export.of(job)
            st.link_button(
                f"Download: {_TITLES[asked.format]}",
                f"{visit.site.base}api/lead/exports/{job.id}",
                icon=":material/download:",
            )
            held = ", with held tiles" if asked.include_held else ""
            made = f"Made {dated(job.created_at)}{held}. Later labels are not in it."
            model_id = asked.model_id
            st.caption(f"What model {model_id} was trained on, not today's labels." if model_id else made)
            return
