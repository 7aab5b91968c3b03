"""Importing uploaded labels, or trying to, as a job."""

from dataclasses import replace

from consensus.errors import DebrislabError, Incomplete
from db.engines.store import Session
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import LabelsImported
from debrislab.jobs.requests import ImportLabels
from debrislab.transfer.importing import ImportResult, import_labels
from debrislab.transfer.importing.uploads import MOST_QUESTIONS, LabelUpload, Questions, listing

MOST_PROBLEMS = 30


def run_label_import(context: JobContext, request: ImportLabels) -> None:
    upload, chosen = LabelUpload(context.project, request.batch), request.options
    if not (files := upload.files()):
        raise DebrislabError("These files are no longer in the project. Upload them again.")

    def keep(session: Session, so_far: ImportResult) -> None:
        with context.recording(LabelsImported, session) as facts:
            facts.result = _counts_of(so_far)

    result = import_labels(context.project, files, chosen, context.progress, request.lead_id, keep)
    with context.recording(LabelsImported) as facts:
        facts.result, facts.problems = _counts_of(result), result.first_problems(MOST_PROBLEMS)
        facts.finished = True
    classes = [*chosen.classes, *list(result.unknown)[:MOST_QUESTIONS]]
    upload.ask(
        Questions(
            classes,
            list(result.named_people)[:MOST_QUESTIONS],
            listing(files),
            has_empty_frames=chosen.confirm_empty or bool(result.maybe_unopened),
            has_other_folders=chosen.ignore_folders or bool(result.in_other_folders),
        )
    )
    if chosen.dry_run:
        return
    if result.problems:
        raise Incomplete
    upload.drop(files)


def _counts_of(result: ImportResult) -> ImportResult:
    """Without its lists, which can be as long as the files."""
    return replace(result, faults=[], unknown={}, maybe_unopened=[], named_people={})
