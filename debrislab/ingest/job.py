"""Ingest, as a job: only one runs at a time, because neighbouring files share cells."""

from dataclasses import replace
from pathlib import Path

from consensus.errors import Incomplete
from db.engines.store import Session
from debrislab.ingest.ingesting import ingest
from debrislab.ingest.options import IngestResult
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Ingested
from debrislab.jobs.requests import Ingest
from imagery.ingest import Given


def run_ingest(context: JobContext, request: Ingest) -> None:

    def keep(session: Session, so_far: IngestResult) -> None:
        with context.recording(Ingested, session) as facts:
            # The larger counts: Ctrl+C can fall between a commit and its tally.
            facts.result = replace(so_far, tiles=so_far.tiles | facts.result.tiles, problems=[])
            facts.problems = so_far.problems

    locations: list[Given] = [*map(Path, request.paths), *request.typed]
    result = ingest(context.project, locations, request.options, context.progress, keep)
    with context.recording(Ingested) as facts:
        facts.finished = True
    if result.problems:
        raise Incomplete
