"""Importing uploaded labels, or trying to, as a job."""

from typing import Any

from consensus.errors import DebrislabError
from labeling_app.jobs.context import JobContext
from labeling_app.workflows.importing import ImportOptions, import_labels
from labeling_app.workflows.importing.uploads import MOST_QUESTIONS, LabelUpload, Questions, listing

MOST_PROBLEMS = 30


def run_label_import(context: JobContext, batch: str, options: dict[str, Any]) -> str:
    upload, chosen = LabelUpload(context.project, batch), ImportOptions(**options)
    if not (files := upload.files()):
        raise DebrislabError("These files are no longer in the project. Upload them again.")
    result = import_labels(context.project, files, chosen, context.progress)
    classes = [*chosen.classes, *list(result.unknown)[:MOST_QUESTIONS]]
    upload.ask(Questions(classes, list(result.named_people)[:MOST_QUESTIONS], listing(files)))
    report = result.report(MOST_PROBLEMS)
    if chosen.dry_run:
        return report
    if result.problems:
        raise DebrislabError(report)
    upload.drop(files)
    return report
