"""Ingest, as a job: only one runs at a time, because neighbouring files share cells."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from consensus.errors import DebrislabError
from db.engines.store import Session
from db.models.predictions import Unseen
from debrislab.ingest.ingesting import IngestOptions, IngestResult, ingest
from debrislab.jobs.context import Incomplete, JobContext
from debrislab.jobs.control import prelabels_are_missing
from debrislab.jobs.facts import Ingested
from imagery.ingest import Location, Url


def run_ingest(
    context: JobContext, paths: list[str], options: dict[str, Any], urls: Sequence[Url] = ()
) -> None:
    """A job's row holds only text, which is always a path. So `urls` can come from the command line alone."""

    def keep(session: Session, so_far: IngestResult) -> None:
        with context.recording(Ingested, session) as facts:
            # The larger counts: Ctrl+C can fall between a commit and its tally.
            facts.result = replace(so_far, tiles=so_far.tiles | facts.result.tiles, problems=[])
            facts.problems = so_far.problems

    locations: list[Location] = [*map(Path, paths), *urls]
    result = ingest(context.project, locations, IngestOptions(**options), context.progress, keep)
    with context.recording(Ingested) as facts:
        facts.finished = True
    if prelabels_are_missing(context.project):
        from debrislab.rounds.prelabel import prelabel  # Only now, as it loads torch.

        try:
            prelabel(context, [Unseen.QUEUED])
        except DebrislabError as error:
            with context.recording(Ingested) as facts:
                facts.problems.append(str(error))
    if result.problems:
        raise Incomplete
