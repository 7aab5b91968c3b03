"""Adding imagery from the browser."""

from collections import defaultdict
from pathlib import Path

import streamlit as st

from consensus.errors import DebrislabError
from db.schema.names import clean_name, name_key
from db.schema.tables import Flight, Job
from db.schema.vocabulary import JobKind, JobState
from debrislab.ingest.imagery_folder import ImageryUpload, imagery_choices, imagery_folder
from debrislab.ingest.options import IngestOptions
from debrislab.jobs.requests import Ingest
from debrislab.project.status import project_events, project_flights
from imagery.ingest import SIDECAR_SUFFIXES
from labeling_app.pages.flight_question import ask_about_flights, result_of
from labeling_app.pages.job_panel import is_live, show_job, start_and_follow
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import done, showing_errors
from labeling_app.pages.uploader import named, show_gathered, show_uploader
from labeling_app.pages.visit import Visit

_CHOSEN, _SENT = "chosen_imagery", "chosen_imagery_was_sent"
_STARTED_AFTER, _USED = "ingest_started_after", "ingest_that_used_the_fields"


def show_imagery(visit: Visit) -> None:
    project = visit.project
    start_page(visit, "Add imagery")
    job = show_job(visit, [JobKind.INGEST])
    _untick_once_used(job)
    with st.container():
        if answer := ask_about_flights(visit, job):
            with showing_errors():
                _start(visit, answer, job)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("1. Bring the files", anchor=False)
        st.write("Upload GeoTIFFs or plain images with any sidecar files, loose or in a zip or tar archive.")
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
        options = _ask_options(visit)
        above_button = st.container()
        if st.button("Ingest", type="primary", disabled=is_live(job) or not chosen):
            with above_button, showing_errors():
                _check(visit, options)
                if upload and any(path in (upload.folder.parent, upload.folder, *files) for path in chosen):
                    upload.close(visit.user.id)
                _start(visit, Ingest(paths=list(map(str, chosen)), options=options), job)


def _check(visit: Visit, options: IngestOptions) -> None:
    key = name_key(clean_name(options.event, "event"))
    if options.flight is not None:
        clean_name(options.flight, "flight")
    event = next((event for event in project_events(visit.project) if event.name_key == key), None)
    if options.as_test and event and not event.is_test:
        raise DebrislabError(
            f"Event '{event.name}' is not a test set, and the tick would turn all of its tiles into test "
            "tiles. Take the tick off, give these files a new event name, or change its split under Events."
        )


def _start(visit: Visit, request: Ingest, last: Job | None) -> None:
    _check(visit, request.options)
    st.session_state[_SENT], st.session_state[_STARTED_AFTER] = True, last.id if last else 0
    start_and_follow(visit, request)


def _untick_once_used(job: Job | None) -> None:
    """What was said of one ingest's files must not hold for the next. It stays for a second try."""
    if job and job.id > st.session_state.get(_STARTED_AFTER, job.id) and result_of(job).took_anything:
        del st.session_state[_STARTED_AFTER]
        st.session_state[_USED] = job.id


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


def _ask_options(visit: Visit) -> IngestOptions:
    used = st.session_state.get(_USED, 0)
    event = st.text_input("Event", placeholder="The storm or survey, such as Ian")
    if known := _events_in_words(project_flights(visit.project, with_before=True)):
        st.text(f"So far: {known}")
    left, right = st.columns(2)
    with left:
        flight = _optional_text("Flight", "Optional: to name a later one", f"flight-{used}")
    with right:
        date = _optional_text("Only files of this date", "Optional: 2022-09-30", f"date-{used}")
    before = st.checkbox(
        "These show the ground before the storm",
        help="People can look at them while they label. They are never labelled or counted.",
        key=f"before-{used}",
    )
    as_test = st.checkbox(
        "Keep this whole event as the test set",
        help="It is labelled, but never trained on.",
        key=f"test-{used}",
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
            bands=_optional_text("Band numbers of red, green and blue", "3,2,1", f"bands-{used}"),
            bbox=bbox,
            flight=flight,
            date=date,
            before=before,
        )


def _events_in_words(flights: list[Flight]) -> str:
    """With their flights' names, where they have several."""
    names = defaultdict(list)
    for flight in flights:
        names[flight.event.name].append(flight.name)
    return ", ".join(event + f" ({', '.join(own)})" * (len(own) > 1) for event, own in names.items())


def _optional_text(label: str, placeholder: str, key: str | None = None) -> str | None:
    return st.text_input(label, placeholder=placeholder, key=key).strip() or None
