"""Real ingests and retrains, each started again as soon as it ends, for as long as people label."""

import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from db.schema.vocabulary import LIVE_JOB_STATES, JobKind, JobState
from debrislab.jobs.control import cancel_job, recent_jobs
from debrislab.project.opening import OpenProject
from labeling_app.wording.jobs import outcome_of
from tests.imagery.rasters import north_up, write_raster
from tests.jobs import start_job

TILE_PIXELS, DEBRIS_SHARE = 256, 0.4
LOOK_SECONDS = 0.5


def write_survey(path: Path, cells_a_side: int, seed: int) -> Path:
    """A GeoTIFF of dark noise, with a red square in some of its 50 m cells."""
    rng, side = np.random.default_rng(seed), cells_a_side * TILE_PIXELS
    pixels = rng.integers(64, 96, (3, side, side), np.uint8)
    for cell in np.argwhere(rng.random((cells_a_side, cells_a_side)) < DEBRIS_SHARE):
        top, left = cell * TILE_PIXELS + rng.integers(8, 120, 2)
        pixels[0, top : top + 128, left : left + 128] = 240
    return write_raster(path, pixels, north_up(50 / TILE_PIXELS), tiled=True)


class Repeated(threading.Thread):
    """`arguments` is given the number of the run."""

    def __init__(
        self, project: OpenProject, kind: JobKind, arguments: Callable[[int], dict[str, Any]]
    ) -> None:
        super().__init__(daemon=True)
        self.project, self.kind, self.arguments = project, kind, arguments
        self.at_work, self.stop = threading.Event(), threading.Event()
        self.spans: list[list[float]] = []
        """When each run was first and last seen at work, which leaves out starting and loading libraries."""
        self.finished = self.failed = 0

    def run(self) -> None:
        while not self.stop.is_set() and not self.failed:
            self._follow(start_job(self.project, self.kind, self.arguments(self.finished + 1)))
        self.at_work.set()

    def _follow(self, job_id: int) -> None:
        seen: list[float] = []
        while (job := recent_jobs(self.project, [self.kind])[0]).state in LIVE_JOB_STATES:
            if job.step not in ("", "Starting"):
                seen.append(time.time())
                self.at_work.set()
            if self.stop.is_set() and not job.cancel_requested:
                cancel_job(self.project, job_id)
            time.sleep(LOOK_SECONDS)
        self.spans += [[seen[0], seen[-1]]] if seen else []
        self.finished += job.state is JobState.DONE
        self.failed += job.state is JobState.FAILED
        print(
            f"  {self.kind} {job.state} at '{job.step}': {str(outcome_of(job)).splitlines()[0]}",
            file=sys.stderr,
        )

    def was_at_work(self, moment: float) -> bool:
        return any(first <= moment <= last for first, last in self.spans)
