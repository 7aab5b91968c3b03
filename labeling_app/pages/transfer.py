"""Labels out of the project and into it."""

import streamlit as st

from db.schema.vocabulary import JobKind, JobState
from debrislab.jobs.control import recent_jobs
from debrislab.jobs.requests import Export
from debrislab.messages.counting import dated
from debrislab.review.reviewing import decision_log
from debrislab.transfer.exporting import DATASET, EXPORT_FORMATS, UNLABELLED_FORMATS, export_archive_path
from debrislab.transfer.naming import pseudonym_key
from imagery.label_formats import EXPORTERS
from labeling_app.pages.downloads import offer_csv
from labeling_app.pages.job_panel import is_live, show_job, start_and_follow
from labeling_app.pages.label_import import show_import
from labeling_app.pages.layout import start_page
from labeling_app.pages.visit import Visit

LOOKED_BACK = 20
_TITLES = {DATASET: "Dataset folder"} | {name: exporter.title for name, exporter in EXPORTERS.items()}
_DATASET_HINT = "To train on or publish: images, merged masks, each annotator's mask and a datasheet."
_TILES = {
    False: "The complete tiles, with their labels",
    True: "Those waiting for answers, to label elsewhere",
}


def show_transfer(visit: Visit) -> None:
    start_page(visit, "Export and import")
    left, right = st.columns(2, gap="large")
    with left:
        _show_export(visit)
        _show_key(visit)
        offer_csv("decisions", lambda: decision_log(visit.project), "Every decision by a lead, as CSV")
    with right:
        show_import(visit)


def _show_export(visit: Visit) -> None:
    st.subheader("Export labels", anchor=False)
    unlabelled = st.radio("Tiles to export", (False, True), format_func=_TILES.__getitem__)
    formats = UNLABELLED_FORMATS if unlabelled else EXPORT_FORMATS
    format = st.selectbox("Format of the export", formats, format_func=_TITLES.__getitem__)
    st.caption(_DATASET_HINT if format == DATASET else EXPORTERS[format].hint)
    with st.container():
        request = _ask_unlabelled(format) if unlabelled else _ask_labelled(visit, format)
    button = st.container()
    job = show_job(visit, [JobKind.EXPORT])
    _offer_newest(visit)
    if button.button("Export", type="primary", disabled=is_live(job)):
        start_and_follow(visit, request)


def _ask_labelled(visit: Visit, format: str) -> Export:
    include_held = st.checkbox("Include held tiles, as merged")
    names = st.checkbox("Real names, in place of pseudonyms")
    terms = visit.project.settings.dataset
    if lacking := [word for word in ("licence", "citation") if not getattr(terms, word).strip()]:
        st.caption(
            f"The datasheet has no {' or '.join(lacking)} yet. To publish, fill that in under Settings."
        )
    return Export(include_held=include_held, format=format, names=names)


def _ask_unlabelled(format: str) -> Export:
    blank = st.checkbox(
        "Without pre-labels", help="People follow a pre-label, so let one painter start blank."
    )
    st.caption("Tiles that are used for scoring never have a pre-label. All stay in the queue here too.")
    return Export(format=format, unlabelled=True, blank=blank)


def _show_key(visit: Visit) -> None:
    rows = [{"pseudonym": shown, "name": name} for shown, name in pseudonym_key(visit.project).items()]
    with st.expander("Key to the pseudonyms"):
        st.caption("Only leads see it, and no export holds it.")
        st.dataframe(rows, hide_index=True)
        offer_csv("pseudonyms", rows)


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
            extras = {"held tiles": asked.include_held, "real names": asked.names}
            having = "".join(f", with {what}" for what, has in extras.items() if has)
            holds = "It holds unlabelled tiles." if asked.unlabelled else "Later labels are not in it."
            made = f"Made {dated(job.created_at)}{having}. {holds}"
            model_id = asked.model_id
            st.caption(f"What model {model_id} was trained on, not today's labels." if model_id else made)
            return
