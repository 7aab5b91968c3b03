"""What an ingest asked instead of storing anything, with a button for each answer."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from db.schema.names import name_key
from db.schema.tables import Job
from debrislab.ingest.imagery_folder import imagery_roots
from debrislab.ingest.options import FileGroup, IngestResult
from debrislab.jobs.facts import Ingested
from debrislab.jobs.requests import Ingest, facts_of
from debrislab.messages.counting import counted
from debrislab.project.status import project_flights
from labeling_app.pages.job_panel import is_live
from labeling_app.pages.messages import in_page_words
from labeling_app.pages.visit import Visit

FILES_NAMED = 3
_REST = "rest_of_the_question"


def result_of(job: Job) -> IngestResult:
    facts = facts_of(job)
    assert isinstance(facts, Ingested)
    return facts.result


def ask_about_flights(visit: Visit, job: Job | None) -> Ingest | None:
    """The ingest that the lead has just chosen, if any."""
    if job is None or is_live(job):
        return None
    if (question := result_of(job).question) is None:
        return _offer_the_rest(job)
    asked, roots = Ingest.of(job), imagery_roots(visit.project).values()
    # A command may have named files, or web addresses, that a browser is not allowed to.
    files = [*asked.paths, *(path for group in question.groups for path in group.paths)]
    if not asked.paths or not all(any(map(Path(path).is_relative_to, roots)) for path in files):
        return None
    event = name_key(asked.options.event)
    names = [one.name for one in project_flights(visit.project) if one.event.name_key == event]
    chosen = None
    with st.container(border=True):
        st.markdown("**Which flight are these files of?**")
        if names:
            st.text(f"Flights that people label so far: {', '.join(names)}")
        for number, group in enumerate(question.groups or [None]):
            part = Ingest(paths=group.paths, options=asked.options) if group else asked
            if answer := _ask_about(part, group, f"answer-{job.id}-{number}", is_first=not names):
                has_rest = group and len(group.paths) < question.files
                chosen, st.session_state[_REST] = answer, (answer, asked if has_rest else None)
        if question.groups and st.button("They all show one moment: let the finest win"):
            return _with(asked, one_flight=True)
    return chosen


def _ask_about(part: Ingest, group: FileGroup | None, key: str, *, is_first: bool) -> Ingest | None:
    options, date = part.options, group.date if group else None
    if group:
        names = ", ".join(group.paths[:FILES_NAMED]) + " …" * (len(group.paths) > FILES_NAMED)
        st.text(in_page_words(f"{date or 'Undated'}, {counted(len(group.paths), 'file')}: {names}"))
    answer = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not options.before and st.button("Before the storm", key=f"{key}-before"):
            answer = _with(part, before=True, flight=None)
        if is_first and not options.before:
            return part if st.button("After the storm: label them", key=f"{key}-after") else answer
        name = st.text_input("Name of a new or known flight", date or "", key=f"{key}-name", width=220)
        if st.button("Add to that flight", key=f"{key}-flight"):
            answer = _with(part, flight=name)
    return answer


def _offer_the_rest(job: Job) -> Ingest | None:
    """After an answer about some of the files. Those are known by now, and stay in their flight."""
    part, whole = st.session_state.get(_REST, (None, None))
    if whole is None or part != Ingest.of(job) or not result_of(job).took_anything:
        return None
    st.caption("That was one part of the files that you chose.")
    rest: Ingest = whole
    return rest if st.button("Ingest the rest", type="primary") else None


def _with(request: Ingest, **options: Any) -> Ingest:
    return Ingest(paths=request.paths, options=replace(request.options, **options))
