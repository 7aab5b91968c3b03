"""An ingest of a whole survey: how soon people can label, and what it costs to go on after a kill."""

import math
import shutil
import sys
import time
from pathlib import Path

import rasterio
from rasterio import Affine

from benchmarks.survey_parts.command import run_debrislab
from benchmarks.survey_parts.rasters import PATTERN, PIXEL_METERS, noaa_like
from db.schema.vocabulary import JobKind, TileState
from debrislab.jobs.control import recent_jobs
from debrislab.project.opening import OpenProject, create_project
from debrislab.project.status import project_status
from tests.projects import add_person, claim, tiles_of, vote

SIDE = 9 * PATTERN + 150
"""Neighbouring files share a strip of 150 px, in which they show the same ground."""
FILES_A_ROW = 4
KILLED_AT = 0.88


def measure(folder: Path, tiles: int) -> dict[str, float]:
    files = _survey(folder / "survey", tiles)
    project = create_project(folder / "project", {})
    command = ("ingest", project.folder, folder / "survey", "--event", "storm")
    watcher = _Watcher(project)
    seconds, peak_mb = run_debrislab(*command, kill_when=watcher.has_seen_enough)
    if watcher.first_tile_seconds is None:
        sys.exit("No tile could be labelled while the ingest ran.")
    at_kill = project_status(project).count()
    again_seconds, _ = run_debrislab(*command)
    total = project_status(project).count()
    return {
        "first_tile_seconds": watcher.first_tile_seconds,
        "first_round_share_of_files": len(watcher.files_in_round) / files,
        "survey_tiles": total,
        "survey_peak_mb": peak_mb,
        "left_after_kill": 1 - at_kill / total,
        "resume_vs_whole": again_seconds / (seconds * total / at_kill),
        "resume_seconds": again_seconds,
    }


def _survey(folder: Path, tiles: int) -> int:
    """Copies of one file, in rows, each placed where the ground's pattern repeats. Returns how many."""
    folder.mkdir()
    first = noaa_like(folder / "0.tif", SIDE)
    files = math.ceil(tiles / ((SIDE - 150) * PIXEL_METERS / 50) ** 2)
    for number in range(1, files):
        row, column = divmod(number, FILES_A_ROW)
        with rasterio.open(shutil.copy(first, folder / f"{number}.tif"), "r+") as file:
            file.transform @= Affine.translation(column * 9 * PATTERN, row * 9 * PATTERN)
    return files


class _Watcher:
    """An annotator who votes as soon as the round has a tile."""

    def __init__(self, project: OpenProject) -> None:
        self._project, self._person = project, add_person(project, "Simulated annotator")
        self.first_tile_seconds: float | None = None
        self.files_in_round: set[str] = set()
        self._next_look = 0.0

    def has_seen_enough(self, seconds: float) -> bool:
        if seconds < self._next_look:
            return False
        self._next_look, project, began = seconds + 0.5, self._project, time.perf_counter()
        if self.first_tile_seconds is None and (in_round := tiles_of(project, TileState.VOTING)):
            vote(project, self._person, claim(project, self._person, "vote")[0], positive=False)
            self.first_tile_seconds = seconds + time.perf_counter() - began
            self.files_in_round = {tile.source_hashes[0] for tile in in_round}
        cutting = (job for job in recent_jobs(project, [JobKind.INGEST]) if job.step == "Cutting tiles")
        return any(job.done >= KILLED_AT * job.total for job in cutting)
