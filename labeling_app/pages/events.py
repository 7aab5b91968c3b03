"""A project's events, flights and files, and mending them."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from db.schema.tables import Event, Flight
from db.schema.vocabulary import JobKind, JobState
from debrislab.jobs.control import recent_jobs, start_job
from debrislab.jobs.requests import Mend
from debrislab.mending.carrying_out import carry_out
from debrislab.mending.flights import plan_flight_change
from debrislab.mending.listing import HASH_LETTERS, FlightSummary, list_files, summarise_flights
from debrislab.mending.plans import Plan, Removal, Side
from debrislab.mending.recording import Author
from debrislab.mending.removal_plans import plan_removal
from debrislab.mending.renaming import rename_event
from debrislab.mending.splitting import plan_split
from debrislab.mending.uploads import delete_uploads, unused_uploads
from debrislab.messages.counting import counted, in_bytes
from debrislab.rounds.model_files import bytes_in
from labeling_app.pages.job_panel import is_live, show_job
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import done, showing_errors
from labeling_app.pages.steps import Proposal, propose
from labeling_app.pages.visit import Visit
from labeling_app.wording.mending import listed, mend_in_words, plan_in_words
from labeling_app.wording.steps import step_in_words

_MENU = "events-menu-"


def show_events(visit: Visit) -> None:
    start_page(visit, "Events")
    job = next(iter(recent_jobs(visit.project, [JobKind.MEND])), None)
    with st.container():  # Any other mend that went well has said so itself, with its Undo.
        if job and (job.state is not JobState.DONE or isinstance(Mend.of(job).plan, Removal)):
            show_job(visit, [JobKind.MEND])
    flights = summarise_flights(visit.project)
    events = [list(some) for _, some in groupby(flights, key=lambda one: one.flight.event_id)]
    if not events:
        st.info("Once imagery is added, its events, flights and files can be renamed, dated or removed here.")
    for of_event in events:
        _show_event(visit, of_event, [other[0].flight.event for other in events], is_live(job))
    _show_uploads(visit)


def _show_event(visit: Visit, flights: Sequence[FlightSummary], events: Sequence[Event], busy: bool) -> None:
    event = flights[0].flight.event
    with st.container(border=True, key=f"event-{event.id}"):
        row, faults = st.container(horizontal=True, vertical_alignment="center"), st.container()
        row.text(f"{event.name}\n{_about_event(event, flights)}", width="stretch")
        with (
            _menu(row, "Rename", f"rename-{event.id}", busy),
            st.form(f"name-{event.id}-{event.name}", border=False),
        ):
            name = st.text_input("New name", event.name)
            st.caption("Its tiles keep their names, which exported labels go by.")
            renames = st.form_submit_button("Rename it", type="primary", on_click=_close_menus)
        side: Side = "train" if event.is_test else "test"
        with _menu(row, "Change split", f"split-{event.id}", busy):
            alike = [
                other.name for other in events if other.is_test == event.is_test and other.id != event.id
            ]
            too = (
                st.multiselect("Together with, if they share ground", alike, key=f"too-{event.id}")
                if alike
                else []
            )
            moves = st.button(
                "Train on it …" if event.is_test else "Make it a test event …",
                key=f"move-{event.id}-{side}",
                on_click=_close_menus,
            )
        removes = row.button("Remove event …", key=f"remove-{event.id}", disabled=busy)
        with faults, showing_errors():
            if renames:
                step = rename_event(visit.project, event.name, name, Author(visit.user.id))
                done(step_in_words(step), step.id)
            if moves:
                _propose(
                    visit,
                    plan_split(visit.project, [event.name, *too], side),
                    "Change the split?",
                    "Change it",
                )
            if removes:
                _propose(visit, plan_removal(visit.project, event.name), "Remove this event?", "Remove it")
        for one in flights:
            _show_flight(visit, one, busy, is_alone=len(flights) == 1)


def _about_event(event: Event, flights: Sequence[FlightSummary]) -> str:
    splits = {split: sum(one.splits[split] for one in flights) for split in flights[0].splits}
    tiles = " and ".join(f"{count:,} {split}" for split, count in splits.items() if count) or "no"
    side = f" of {event.tile_meters:g} m" if event.tile_meters else ""
    return f"{'Test event' if event.is_test else 'For training'}: {tiles} tiles{side}"


def _show_flight(visit: Visit, summary: FlightSummary, busy: bool, is_alone: bool) -> None:
    flight, project = summary.flight, visit.project
    with st.container(border=True, key=f"flight-{flight.id}"):
        row, faults = st.container(horizontal=True, vertical_alignment="center"), st.container()
        use = "before the storm" if flight.is_before else f"{summary.complete:,} complete"
        about = f"{counted(summary.files, 'file')}, {counted(summary.tiles, 'tile')}, {use}"
        row.text(f"Flight {flight.name}, {flight.date or 'undated'}\n{about}", width="stretch")
        changes = _ask_about_flight(row, flight, busy)
        with _menu(row, "Remove files", f"files-{flight.id}", busy):
            files = {file.sha256: file.path for file in list_files(project, flight.event.name, flight.name)}
            label = partial(_file_label, files)
            chosen = st.multiselect(
                "Files", files, format_func=label, key=f"chosen-{flight.id}", width=420, wrap=True
            )
            removes_files = st.button(
                "Remove them …", key=f"remove-files-{flight.id}", disabled=not chosen, on_click=_close_menus
            )
        removes = not is_alone and row.button(
            "Remove flight …", key=f"remove-flight-{flight.id}", disabled=busy
        )
        with faults, showing_errors():
            if changes is not None:
                plan = plan_flight_change(project, flight.event.name, flight.name, **changes)
                if plan.moves_tiles:
                    _propose(visit, plan, "Change this flight?", "Change it")
                else:
                    done(*_mend(visit, plan))
            if removes or (removes_files and chosen):
                removal = plan_removal(project, flight.event.name, flight.name, [] if removes else chosen)
                _propose(
                    visit, removal, "Remove this flight?" if removes else "Remove these files?", "Remove"
                )


def _menu(row: DeltaGenerator, label: str, key: str, busy: bool) -> DeltaGenerator:
    return row.popover(label, key=_MENU + key, disabled=busy, on_change="rerun")


def _close_menus() -> None:
    """An open one would lie over the dialog, or the message, that its button brings up."""
    st.session_state.update({key: False for key in st.session_state if str(key).startswith(_MENU)})


def _file_label(files: dict[str, str], sha256: str) -> str:
    return f"{files[sha256].rpartition('/')[2]} ({sha256[:HASH_LETTERS]})"


def _ask_about_flight(row: DeltaGenerator, flight: Flight, busy: bool) -> dict[str, Any] | None:
    """The form's key holds what it showed, so it is dropped if another lead has changed that since."""
    key = f"{flight.id}-{flight.name}-{flight.date}-{flight.is_before}"
    with (
        _menu(row, "Correct", f"correct-{flight.id}", busy),
        st.form(f"flight-form-{key}", border=False),
    ):
        changes = {
            "name": st.text_input("Name", flight.name),
            "date": st.text_input("Date", str(flight.date or ""), placeholder="YYYY-MM-DD").strip() or "none",
            "before": st.checkbox("It shows the ground before the storm", flight.is_before),
        }
        return changes if st.form_submit_button("Save", type="primary", on_click=_close_menus) else None


def _propose(visit: Visit, plan: Plan, title: str, button: str) -> None:
    propose(Proposal(title, plan_in_words(plan), button, partial(_mend, visit, plan)))


def _mend(visit: Visit, plan: Plan) -> tuple[str, int | None]:
    if isinstance(plan, Removal):  # It may take long, and its panel then says what was done.
        start_job(visit.project, Mend(plan=plan, lead_id=visit.user.id))
        st.rerun()
    facts = carry_out(visit.project, plan, Author(visit.user.id))
    said = " ".join(sentence for _, sentence in mend_in_words(plan, facts))
    return said, facts.steps[0] if len(facts.steps) == 1 else None


def _show_uploads(visit: Visit) -> None:
    unused = {visit.project.stored_path(path): path for path in unused_uploads(visit.project)}
    if not unused:
        return
    st.subheader("Uploads that are in no event", anchor=False)
    chosen = [
        unused[name]
        for name in st.multiselect("Uploads to delete", unused, key="uploads-to-delete", wrap=True)
    ]

    def delete() -> tuple[str, None]:
        delete_uploads(visit.project, chosen)
        return f"Deleted {counted(len(chosen), 'uploaded file')}.", None

    if st.button("Delete …", disabled=not chosen) and chosen:
        lines = [
            f"{listed([path.name for path in chosen])}: {in_bytes(sum(map(bytes_in, chosen)))}.",
            "No backup holds uploads, so keep your own copy of any that you need.",
        ]
        propose(Proposal(f"Delete {counted(len(chosen), 'file')}?", lines, "Delete for good", delete))
