"""Importing uploaded labels, or trying to, as a job."""

from dataclasses import replace
from typing import Any

from consensus.errors import DebrislabError
from db.engines.store import Session
from debrislab.jobs.context import Incomplete, JobContext
from debrislab.jobs.facts import LabelsImported
from debrislab.transfer.importing import ImportOptions, ImportResult, import_labels
from debrislab.transfer.importing.uploads import MOST_QUESTIONS, LabelUpload, Questions, listing

MOST_PROBLEMS = 30


def run_label_import(
    context: JobContext, batch: str, options: dict[str, Any], lead_id: int | None = None
) -> None:
    upload, chosen = LabelUpload(context.project, batch), ImportOptions(**options)
    if not (files := upload.files()):
        raise DebrislabError("These files are no longer in the project. Upload them again.")

    def keep(session: Session, so_far: ImportResult) -> None:
        with context.recording(LabelsImported, session) as facts:
            facts.result = _counts_of(so_far)

    result = import_labels(context.project, files, chosen, context.progress, lead_id, keep)
    with context.recording(LabelsImported) as facts:
        facts.result, facts.problems = _counts_of(result), result.first_problems(MOST_PROBLEMS)
        facts.finished = True
    classes = [*chosen.classes, *list(result.unknown)[:MOST_QUESTIONS]]
    upload.ask(Questions(classes, list(result.named_people)[:MOST_QUESTIONS], listing(files)))
    if chosen.dry_run:
        return
    if result.problems:
        raise Incomplete
    upload.drop(files)


def _counts_of(result: ImportResult) -> ImportResult:
    """Without its lists, which can be as long as the files."""
    return replace(result, faults=[], unknown={}, named_people={})
