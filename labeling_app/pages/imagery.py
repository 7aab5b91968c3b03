"""Adding imagery from the browser."""

from dataclasses import asdict

import streamlit as st

from db.names import clean_name
from db.vocabulary import JobKind
from labeling_app.pages.job_panel import is_live, show_job, start_and_follow
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import showing_errors
from labeling_app.pages.uploader import show_uploader
from labeling_app.pages.visit import Visit
from labeling_app.workflows.imagery_folder import imagery_choices, imagery_folder, upload_folder
from labeling_app.workflows.ingesting import IngestOptions
from labeling_app.workflows.status import project_events


def show_imagery(visit: Visit) -> None:
    project = visit.project
    start_page(visit, "Add imagery")
    job = show_job(visit, [JobKind.INGEST])
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("1. Bring the files", anchor=False)
        st.write("Upload GeoTIFFs or plain images, with any sidecar files.")
        batch = show_uploader(visit)
        st.write(
            "Or copy them into this folder on the project's computer, which is quicker for a whole survey:"
        )
        st.code(str(imagery_folder(project)), language=None, wrap_lines=True)

    choices = imagery_choices(project)
    if batch:
        st.session_state["chosen_imagery"] = [
            label for label, path in choices.items() if path == upload_folder(project, batch)
        ]
    with right:
        st.subheader("2. Cut them into tiles", anchor=False)
        chosen = st.multiselect("Files and folders", choices, key="chosen_imagery", select_all=False)
        options = _ask_options([event.name for event in project_events(project)])
        if st.button("Ingest", type="primary", disabled=is_live(job) or not chosen):
            with showing_errors():
                clean_name(options.event, "event")
                paths = [str(choices[label]) for label in chosen]
                start_and_follow(visit, JobKind.INGEST, paths=paths, options=asdict(options))


def _ask_options(events: list[str]) -> IngestOptions:
    event = st.text_input("Event", placeholder="The storm or survey, such as Ian")
    if events:
        st.text(f"So far: {', '.join(events)}")
    as_test = st.checkbox(
        "Keep this whole event as the test set", help="It is labelled, but never trained on."
    )
    # In plain view: folded away, it would cut the next ingest short unnoticed.
    bbox = _optional_text("Only this area, in degrees (--bbox)", "Optional: west, south, east, north")
    with st.expander("More options"):
        return IngestOptions(
            event,
            as_test,
            tile_meters=st.number_input("Tile side in metres", 1.0, 10_000.0, None, placeholder="50"),
            gsd=st.number_input(
                "Metres per pixel, for plain images (--gsd)", 0.001, 1000.0, None, format="%g"
            ),
            crs=_optional_text("CRS, for files that name none (--crs)", "EPSG:26915"),
            bbox=bbox,
        )


def _optional_text(label: str, placeholder: str) -> str | None:
    return st.text_input(label, placeholder=placeholder).strip() or None
