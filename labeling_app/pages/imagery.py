"""Adding imagery from the browser."""

from collections import defaultdict
from pathlib import Path

import streamlit as st

from db.schema.names import clean_name
from db.schema.tables import Job
from db.schema.vocabulary import JobKind, JobState
from debrislab.ingest.imagery_folder import ImageryUpload, imagery_choices, imagery_folder
from debrislab.ingest.options import IngestOptions
from debrislab.jobs.requests import Ingest
from debrislab.project.status import project_events
from imagery.ingest import SIDECAR_SUFFIXES
from labeling_app.pages.job_panel import is_live, show_job, start_and_follow
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import done, showing_errors
from labeling_app.pages.uploader import named, show_gathered, show_uploader
from labeling_app.pages.visit import Visit

_CHOSEN, _SENT = "chosen_imagery", "chosen_imagery_was_sent"


def show_imagery(visit: Visit) -> None:
    project = visit.project
    start_page(visit, "Add imagery")
    job = show_job(visit, [JobKind.INGEST])
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("1. Bring the files", anchor=False)
        st.write("Upload GeoTIFFs or plain images, with any sidecar files, in one go or several.")
        arrived = show_uploader(visit, "uploads", "Imagery files", SIDECAR_SUFFIXES)
        upload = ImageryUpload.open_for(project, visit.user.id)
        files = upload.files() if upload else []
        st.session_state.setdefault(_CHOSEN, [upload.folder] if upload else [])
        if arrived:
            _choose_too([ImageryUpload(project, batch).folder for batch in arrived], job)
        with st.container():
            if upload and files:
                show_gathered(upload, files, in_use=False)
                _ask_about_strays(upload, job)
        st.write(
            "Or copy them into this folder on the project's computer, which is quicker for a whole survey:"
        )
        st.code(str(imagery_folder(project)), language=None, wrap_lines=True)

    with right:
        st.subheader("2. Cut them into tiles", anchor=False)
        chosen = _ask_which(imagery_choices(project))
        options = _ask_options([event.name for event in project_events(project)])
        if st.button("Ingest", type="primary", disabled=is_live(job) or not chosen):
            with showing_errors():
                clean_name(options.event, "event")
                if upload and any(path in (upload.folder.parent, upload.folder, *files) for path in chosen):
                    upload.close(visit.user.id)
                st.session_state[_SENT] = True
                start_and_follow(visit, Ingest(paths=list(map(str, chosen)), options=options))


def _choose_too(folders: list[Path], last: Job | None) -> None:
    """What was chosen stays so, unless it has just gone into an event: the new files may be of another."""
    is_spent = st.session_state.pop(_SENT, False) and last and (is_live(last) or last.state is JobState.DONE)
    kept = [] if is_spent else st.session_state[_CHOSEN]
    st.session_state[_CHOSEN] = list(dict.fromkeys([*kept, *folders]))


def _ask_which(choices: dict[str, Path]) -> list[Path]:
    """The choice is kept by path, since a folder's label changes with the number of its files."""

    def keep() -> None:
        st.session_state[_CHOSEN] = [choices[label] for label in st.session_state["imagery-labels"]]
        st.session_state[_SENT] = False

    labels = {path: label for label, path in choices.items()}
    chosen = [path for path in st.session_state[_CHOSEN] if path in labels]
    st.session_state["imagery-labels"] = [labels[path] for path in chosen]
    st.multiselect(
        "Files and folders", choices, key="imagery-labels", on_change=keep, select_all=False, wrap=True
    )
    return chosen


def _ask_about_strays(upload: ImageryUpload, last: Job | None) -> None:
    if not (lone_sidecars := upload.lone_sidecars()):
        return
    st.text(f"Sidecars that wait for their image: {named(lone_sidecars)}")
    by_folder = defaultdict(list)
    for sidecar in lone_sidecars:
        for folder in upload.earlier_with_image(sidecar.name):
            by_folder[folder].append(sidecar)
    for folder, sidecars in by_folder.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"uploads/{folder.name}/ has images for {named(sidecars)}", width="stretch")
            if st.button("Use them there", key=f"to-{folder.name}", disabled=is_live(last)):
                upload.hand_over(sidecars, folder)
                _choose_too([folder], last)
                done(
                    f"Put {named(sidecars)} beside the images in uploads/{folder.name}/. Ingest those again."
                )


def _ask_options(events: list[str]) -> IngestOptions:
    event = st.text_input("Event", placeholder="The storm or survey, such as Ian")
    if events:
        st.text(f"So far: {', '.join(events)}")
    as_test = st.checkbox(
        "Keep this whole event as the test set", help="It is labelled, but never trained on."
    )
    # In plain view: folded away, it would cut the next ingest short unnoticed.
    bbox = _optional_text("Only this area, in degrees", "Optional: west, south, east, north")
    with st.expander("More options"):
        return IngestOptions(
            event,
            as_test,
            tile_meters=st.number_input("Tile side in metres", 1.0, 10_000.0, None, placeholder="50"),
            gsd=st.number_input("Metres per pixel, for plain images", 0.001, 1000.0, None, format="%g"),
            crs=_optional_text("CRS, for files that name none", "EPSG:26915"),
            bbox=bbox,
        )


def _optional_text(label: str, placeholder: str) -> str | None:
    return st.text_input(label, placeholder=placeholder).strip() or None
