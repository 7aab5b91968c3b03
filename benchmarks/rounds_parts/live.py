"""The live model in a served project: how soon it pre-labels, and what it costs the people who are labeling.

The tiles are `michael`'s, and its masks stand in for painters. The worker starts cold, at the fifth positive.
"""

import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.model_parts.accuracy import michael
from benchmarks.model_parts.stand_ins import full_size_clipseg
from benchmarks.rounds_parts.choosing import thinned_pool
from db.models.catalogue import live_model
from db.models.predictions import current_prelabel_id
from db.schema.tables import Tile
from db.schema.vocabulary import Split, TileState
from debrislab.project.opening import OpenProject, create_project
from debrislab.project.status import project_models
from debrislab.rounds.live.attempts import LEAST_POSITIVES, last_attempt
from imagery.dataset import read_dataset
from tests.projects import add_imagery, add_team, answer_tile, tiles_of
from tests.serving import Server
from tests.simulated_annotator import SimulatedAnnotator

SECONDS_A_TILE, SECONDS_A_POSITIVE = 0.7, 10
BUSY_SECONDS, PATIENCE_SECONDS = 60, 600


def measure(folder: Path) -> dict[str, float]:
    return _play(folder, {"training": {"backbone": "dinov2"}})


def measure_clipseg(folder: Path) -> dict[str, float]:
    """Random weights take as long as real ones, and must not cost the model its pre-labeling."""
    training = {"backbone": str(full_size_clipseg(folder))}
    figures = _play(folder, {"training": training, "rounds": {"first_model_min_dice": 0}})
    return {f"clipseg_{name}": value for name, value in figures.items()}


def _play(folder: Path, settings: dict[str, dict[str, object]]) -> dict[str, float]:
    rounds = {"tiles": 1000, **settings.get("rounds", {})}
    project = create_project(folder / "project", settings | {"rounds": rounds})
    pool = {tile.name: tile for tile in thinned_pool(read_dataset(michael()), 0)}
    for tile in pool.values():
        (project.folder / "imagery" / tile.image_path.name).write_bytes(tile.image_path.read_bytes())
    add_imagery(project, project.folder / "imagery")
    voter, *painters = add_team(project, 4)

    def finish(tile: Tile) -> None:
        known = pool[tile.name]
        answer_tile(project, tile.id, dict.fromkeys(painters, known.read()[1] if known.positive else False))

    train = [tile for tile in tiles_of(project, TileState.VOTING) if tile.split is Split.TRAIN]
    train.sort(key=lambda tile: tile.shuffle)
    *_, fifth = [place for place, tile in enumerate(train) if pool[tile.name].positive][:LEAST_POSITIVES]
    later = [tile for tile in train[fifth + 1 :] if pool[tile.name].positive]
    to_paint = later.pop()
    answer_tile(project, to_paint.id, {voter: True})

    with Server(project, worker=True) as server, closing(server.client(voter)) as http:
        annotator = _Asking(SimulatedAnnotator(http, voter), server)
        idle = [annotator.next_tile() for _ in range(30)]
        for tile in sorted(train[: fifth + 1], key=lambda tile: pool[tile.name].positive):
            finish(tile)
        began, waits = time.perf_counter(), []
        while not _has_prelabel(project, to_paint):
            if time.perf_counter() - began > PATIENCE_SECONDS:
                attempt = last_attempt(project)
                sys.exit(f"No pre-label came. {attempt.verdict if attempt else ''}")
            waits.append(annotator.next_tile())
            time.sleep(SECONDS_A_TILE)
        seconds, cpu_seconds = time.perf_counter() - began, annotator.worker_cpu_seconds
        for tile in later[: BUSY_SECONDS // SECONDS_A_POSITIVE]:
            finish(tile)
            until = time.perf_counter() + SECONDS_A_POSITIVE
            while time.perf_counter() < until:
                waits.append(annotator.next_tile())
                time.sleep(SECONDS_A_TILE)
    return {
        "first_prelabel_seconds": seconds,
        "first_prelabel_worker_cpu_seconds": cpu_seconds,
        "tiles_finished_first": fifth + 1,
        "live_models": len(project_models(project)) + len(project_models(project, deleted=True)),
        "live_next_tile_idle_p95_ms": 1000 * np.percentile(idle, 95),
        "live_next_tile_p95_ms": 1000 * np.percentile(waits, 95),
        "live_next_tiles": len(waits),
        "live_worker_peak_gb": annotator.worker_peak / 1e9,
    }


def _has_prelabel(project: OpenProject, tile: Tile) -> bool:
    with project.store.read() as session:
        return bool(live_model(session) and current_prelabel_id(session, tile))


class _Asking:
    """Takes tiles over HTTP, each a new one, and keeps an eye on the worker."""

    def __init__(self, annotator: SimulatedAnnotator, server: Server) -> None:
        self._annotator, self._server = annotator, psutil.Process(server.process.pid)
        self.worker_peak, self.worker_cpu_seconds = 0, 0.0

    def next_tile(self) -> float:
        """The seconds until the task and its picture are there."""
        began = time.perf_counter()
        tasks = self._annotator.claim("vote")
        seconds = time.perf_counter() - began
        if not tasks:
            sys.exit("The annotator ran out of tiles.")
        self._annotator.submit(self._annotator.answer_to(tasks[0]) | {"positive": False})
        for worker in self._server.children():
            with suppress(psutil.Error):
                self.worker_peak = max(self.worker_peak, worker.memory_info().rss)
                self.worker_cpu_seconds = sum(worker.cpu_times()[:2])
        return seconds
