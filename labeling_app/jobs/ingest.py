"""Ingest, as a job: only one runs at a time, because neighbouring files share cells."""

from pathlib import Path
from typing import Any

from consensus.errors import DebrislabError
from labeling_app.jobs.context import JobContext
from labeling_app.workflows.ingesting import IngestOptions, ingest
from labeling_app.workflows.job_control import prelabels_are_missing


def run_ingest(context: JobContext, paths: list[str], options: dict[str, Any]) -> str:
    result = ingest(
        context.project, [Path(path) for path in paths], IngestOptions(**options), context.progress
    )
    if prelabels_are_missing(context.project):
        from labeling_app.jobs.prelabel import run_prelabel  # Only now, as it loads torch.

        try:
            result.notes.append(run_prelabel(context))
        except DebrislabError as error:
            result.notes.append(f"The tiles have no pre-labels: {error}")
    if result.problems:
        raise DebrislabError("\n".join([*result.problems, result.summary()]))
    return result.summary()
