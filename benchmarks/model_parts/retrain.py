"""A whole `debrislab retrain` from a cold cache, while an annotator keeps asking for work."""

import sys
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.model_parts.clocks import watch
from benchmarks.model_parts.stand_ins import full_size_clipseg, half_positive, scene_tiles
from db.schema.vocabulary import JobKind, Stage
from debrislab.jobs.control import recent_jobs
from debrislab.labeling.tasks import claim_tasks
from debrislab.project.opening import OpenProject, create_project
from debrislab.project.status import project_status
from debrislab.transfer.importing import ImportOptions, import_labels
from tests.projects import add_imagery, add_person, vote

COMMAND_LINE = "from labeling_app.cli.main import main; main()"
LABELLED, POOL = 400, 10_000
UNFINISHED = 10
"""Of the pool, these join the first round, for the annotator to ask for."""
SECONDS_A_VOTE = 2


def measure(folder: Path) -> dict[str, float]:
    return time_retrain(build_project(folder))


def build_project(folder: Path) -> OpenProject:
    # Random weights must neither cut the run short nor cost the model its promotion, and so its pre-labeling.
    settings = {
        "training": {"backbone": str(full_size_clipseg(folder)), "patience": 0},
        "rounds": {"first_model_min_dice": 0},
    }
    project, tiles = create_project(folder / "project", settings), scene_tiles(folder)
    masks = folder / "masks"
    masks.mkdir()
    for name, size in (("unfinished", UNFINISHED), ("labelled", LABELLED), ("pool", POOL - UNFINISHED)):
        (folder / name).mkdir()
        chosen = half_positive(tiles) if name == "labelled" else tiles
        for number, (pixels, mask) in enumerate(islice(chosen, size)):
            Image.fromarray(pixels).save(folder / name / f"{name}{number}.jpg", quality=90)
            if name == "labelled":
                Image.fromarray(mask).save(masks / f"{name}{number}.png")
        add_imagery(project, folder / name)
    result = import_labels(project, [masks], ImportOptions("Generated", as_consensus=True))
    assert result.imported == LABELLED, result.problems
    return project


def time_retrain(project: OpenProject) -> dict[str, float]:
    annotator = add_person(project, "Simulated")
    waits: list[float] = []
    steps: Counter[str] = Counter()
    looked_at = time.perf_counter()

    answered: set[int] = set()
    answered_at = 0.0

    def next_tile() -> float:
        """The seconds until a tile that is new to the annotator is ready to show. They then vote on it."""
        nonlocal answered_at
        began = time.perf_counter()
        tile = claim_tasks(project, annotator, Stage.VOTE, 1)[0].tile
        project.picture(tile)
        answered_at = time.perf_counter()
        assert tile.id not in answered
        answered.add(tile.id)
        vote(project, annotator, tile.id, False)
        return answered_at - began

    def meanwhile() -> None:
        nonlocal looked_at
        if time.perf_counter() - answered_at >= SECONDS_A_VOTE:
            waits.append(next_tile())
        for job in recent_jobs(project, [JobKind.RETRAIN]):
            steps[job.step] += time.perf_counter() - looked_at
        looked_at = time.perf_counter()

    idle = [next_tile() for _ in range(40)]
    figures = watch("retrain", COMMAND_LINE, ["retrain", project.folder], meanwhile)
    if project_status(project).model is None:
        sys.exit("The model was not promoted, so the retrain left out its pre-labeling.")
    return figures | {
        **{f"seconds: {step}": seconds for step, seconds in steps.items() if seconds >= 2},
        "next_tile_idle_p95_ms": 1000 * np.percentile(idle, 95),
        "next_tile_p95_ms": 1000 * np.percentile(waits, 95),
        "next_tiles": len(waits),
        "next_tile_worst_ms": 1000 * max(waits),
    }
