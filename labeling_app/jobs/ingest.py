"""Ingest, as a job: only one runs at a time, because neighbouring files share cells."""

from pathlib import Path
from typing import Any

from consensus.errors import DebrislabError
from labeling_app.jobs.context import JobContext
from labeling_app.workflows.ingesting import IngestOptions, ingest


def run_ingest(context: JobContext, paths: list[str], options: dict[str, Any]) -> str:
    result = ingest(
        context.project, [Path(path) for path in paths], IngestOptions(**options), context.progress
    )
    if result.problems:
        raise DebrislabError("\n".join([*result.problems, result.summary()]))
    return result.summary()
