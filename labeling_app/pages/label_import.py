"""Importing labels in the browser: upload, try, answer what is unknown, then import."""

import re
from dataclasses import replace

import streamlit as st

from db.schema.tables import Job
from db.schema.vocabulary import JobKind, JobState
from debrislab.jobs.control import recent_jobs
from debrislab.jobs.facts import LabelsImported
from debrislab.jobs.requests import ImportLabels, facts_of
from debrislab.messages.counting import counted
from debrislab.project.status import project_flights
from debrislab.transfer.importing import ImportOptions
from debrislab.transfer.importing.uploads import LabelUpload, listing
from imagery.label_formats import IMPORTERS
from imagery.label_formats.legend import MEANINGS
from labeling_app.pages.job_panel import is_live, show_job, start_and_follow
from labeling_app.pages.messages import done, show_outcome, showing_errors
from labeling_app.pages.uploader import show_gathered, show_uploader
from labeling_app.pages.visit import Visit
from labeling_app.wording.jobs import outcome_of

_SWATCH = (
    '<div role="img" aria-label="Colour {0}" '
    'style="background: {0}; width: 28px; height: 28px; border: 1px solid grey; border-radius: 4px">'
    "</div>"
)
NOTHING = "Result of the dry run: nothing would be imported"


def show_import(visit: Visit) -> None:
    st.subheader("Import labels", anchor=False)
    st.write("Upload the files, or a zip of them. Add their imagery first.")
    show_uploader(visit, "label-uploads", "Label files")
    upload = LabelUpload.open_for(visit.project, visit.user.id)
    # The last job holds what was chosen, so that a reload loses no answer.
    job = next(iter(recent_jobs(visit.project, [JobKind.IMPORT_LABELS])), None)
    asked = ImportLabels.of(job) if job else None
    if not (upload and (files := upload.files())):
        if is_live(job) or not (asked and asked.options.dry_run):
            show_job(visit, [JobKind.IMPORT_LABELS])
        return

    batch = upload.batch
    last = asked.options if asked and asked.batch == batch else None
    show_gathered(upload, files, in_use=last is not None and is_live(job))
    same_files = upload.questions().about == listing(files)
    options = _ask_options(visit, batch, last or ImportOptions())
    with st.container():
        if job and last and last.dry_run and job.state is JobState.DONE:
            if same_files:
                _show_dry_run(job)
        elif last or is_live(job):
            show_job(visit, [JobKind.IMPORT_LABELS])
    if last and last.format == options.format:
        options = _ask_questions(upload, batch, options, last, same_files)

    tried = replace(options, dry_run=True)
    was_tried = job is not None and job.state is JobState.DONE and last == tried and same_files
    is_ready = was_tried and job is not None and _would_import(job)
    with st.container(horizontal=True):
        tries = st.button("Dry run", type="secondary" if is_ready else "primary", disabled=is_live(job))
        imports = st.button("Import", type="primary", disabled=not is_ready)
        if st.button("Discard the upload", type="tertiary", disabled=is_live(job)):
            upload.drop(files)
            done(f"Discarded {counted(len(files), 'uploaded file')}. The project's labels are as they were.")
    if not was_tried:
        st.caption("A dry run shows what would happen, and changes nothing. After it you can import.")
    if tries or (imports and is_ready):
        with showing_errors():
            options.checked()
            chosen = tried if tries else options
            start_and_follow(visit, ImportLabels(batch=batch, options=chosen, lead_id=visit.user.id))


def _show_dry_run(job: Job) -> None:
    facts, text = facts_of(job), str(outcome_of(job))
    if not _would_import(job):
        show_outcome(text, failed=bool(facts.problems), partly=not facts.problems, heading=NOTHING)
    elif facts.problems:
        show_outcome(text, partly=True, heading="Result of the dry run: some would be left out")
    else:
        show_outcome(text, heading="Result of the dry run")


def _would_import(job: Job) -> bool:
    facts = facts_of(job)
    return isinstance(facts, LabelsImported) and facts.result.imported > 0


def _ask_options(visit: Visit, batch: str, last: ImportOptions) -> ImportOptions:
    formats = list(IMPORTERS)
    format = st.selectbox(
        "Format of the files",
        formats,
        formats.index(last.format),
        lambda name: IMPORTERS[name].title,
        key=f"{batch}-format",
    )
    importer = IMPORTERS[format]
    st.caption(importer.hint)
    annotator = st.text_input(
        "Whose labels they are",
        last.annotator or "",
        placeholder=importer.final_by or ("Only if the files do not say" if importer.names_people else None),
        key=f"{batch}-annotator",
    )
    as_consensus = importer.final_by is None and st.checkbox(
        "Take them as final", last.as_consensus, key=f"{batch}-final"
    )
    with st.expander("More options"):
        flights = project_flights(visit.project)
        events = list(dict.fromkeys(one.event.name for one in flights))
        event = st.selectbox(
            "Match only the tiles of one event",
            events,
            events.index(last.event) if last.event in events else None,
            key=f"{batch}-event",
        )
        names = list(dict.fromkeys(one.name for one in flights if event in (None, one.event.name)))
        flight = (
            None
            if len(names) < 2
            else st.selectbox(
                "Match only the tiles of one flight",
                names,
                names.index(last.flight) if last.flight in names else None,
                key=f"{batch}-flight",
            )
        )
        class_field = format == "geojson" and st.text_input(
            "The property that holds the class", last.class_field or "", key=f"{batch}-field"
        )
    return ImportOptions(
        annotator.strip() or None,
        format,
        as_consensus,
        event=event,
        flight=flight,
        class_field=class_field or None,
    )


def _ask_questions(
    upload: LabelUpload, batch: str, options: ImportOptions, last: ImportOptions, same_files: bool
) -> ImportOptions:
    """Names from the files are shown as text beside each field, since a field's label is Markdown."""
    questions, meanings = upload.questions(), list(MEANINGS)
    classes, people = {}, {}
    if questions.unknown_classes:
        st.markdown("**What these stand for**")
    for number, name in enumerate(questions.unknown_classes, start=1):
        left, right = st.columns(2, vertical_alignment="center")
        with left.container(horizontal=True, vertical_alignment="center"):
            if re.fullmatch("#[0-9a-f]{6}", name):
                st.html(_SWATCH.format(name), width="content")
            st.text(name)
        if meaning := right.selectbox(
            f"Meaning of class {number}",
            meanings,
            meanings.index(last.classes[name]) if name in last.classes else None,
            label_visibility="collapsed",
            key=f"{batch}-class-{name}",
        ):
            classes[name] = meaning
    if questions.people:
        st.markdown("**Who these people are here**")
    for number, theirs in enumerate(questions.people, start=1):
        left, right = st.columns(2, vertical_alignment="center")
        left.text(theirs)
        if ours := right.text_input(
            f"Name of person {number}",
            last.people.get(theirs, ""),
            placeholder="The same name",
            label_visibility="collapsed",
            key=f"{batch}-person-{theirs}",
        ).strip():
            people[theirs] = ours
    ignore_folders = questions.has_other_folders and st.checkbox(
        "Match by name alone", last.ignore_folders, key=f"{batch}-folders"
    )
    # What is confirmed of some files does not hold for one that is added later.
    confirm_empty = (
        questions.has_empty_frames
        and same_files
        and st.checkbox(
            "All these images are free of debris", last.confirm_empty, key=f"{batch}-empty-{questions.about}"
        )
    )
    return replace(
        options, classes=classes, people=people, ignore_folders=ignore_folders, confirm_empty=confirm_empty
    )
