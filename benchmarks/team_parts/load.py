"""Fifty simulated annotators work at once, while imagery is ingested and the model is retrained."""

import math
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil
from sqlalchemy import func, select

from benchmarks.team_parts.background import Repeated, write_survey
from consensus.classes import HIGH
from db.schema.tables import Assignment, User
from db.schema.vocabulary import JobKind, TileState
from debrislab.jobs.control import running_kinds
from debrislab.project.opening import OpenProject, create_project
from debrislab.project.status import project_status
from tests.projects import add_imagery, add_person, add_team, answer_tile, tiles_of
from tests.serving import Server
from tests.simulated_annotator import SimulatedAnnotator, compare_with_stored

PEOPLE, SUBMISSIONS, LABELLED_BEFORE = 50, 5000, 60
THINKING_SECONDS = {"vote": 1.5, "mask": 4.0}
HELD = {"vote": 6, "mask": 2}  # As the editor holds them.
SPELL = 12
"""The most answers in one stage before someone looks at the other."""
MOST_ERRORS = 20
EDITOR_TIMEOUT_SECONDS = 30


def measure(folder: Path, scale: float) -> dict[str, float]:
    each = math.ceil(SUBMISSIONS * scale / PEOPLE)
    project = _build_project(folder, tiles=LABELLED_BEFORE + PEOPLE * each // 3 + PEOPLE)

    def next_survey(number: int) -> dict[str, Any]:
        (folder / f"{number - 1}.tif").unlink()
        path = write_survey(folder / f"{number}.tif", math.ceil(32 * math.sqrt(scale)), number)
        return {"paths": [str(path)], "options": {"event": f"flight {number}"}}

    jobs = [Repeated(project, JobKind.RETRAIN, lambda _: {}), Repeated(project, JobKind.INGEST, next_survey)]
    with Server(project) as server:
        team = [_annotator(server, user) for user in add_team(project, PEOPLE)]
        for job in jobs:
            job.start()
            job.at_work.wait()
        before, began, cpu = project_status(project), time.time(), _cpu_seconds(server)
        with ThreadPoolExecutor(PEOPLE) as threads:
            errors = sum(threads.map(lambda annotator: _work(annotator, each), team))
        after, seconds, cpu = project_status(project), time.time() - began, _cpu_seconds(server) - cpu
        for job in jobs:
            job.stop.set()
        for job in jobs:
            job.join()
        while running_kinds(project):  # Pre-labeling that the server started.
            time.sleep(0.5)

    moments = [one.at for annotator in team for one in annotator.acknowledged]
    retraining, ingesting = (np.array([job.was_at_work(moment) for moment in moments]) for job in jobs)
    if not (retraining & ingesting).any():
        sys.exit("No submission was made during both jobs, so this run shows nothing.")
    lost, unsent = compare_with_stored(project, team)
    return {
        "annotators": PEOPLE,
        "submissions": len(moments),
        "masks": sum(one.answer["kind"] == "mask" for annotator in team for one in annotator.acknowledged),
        "lost": lost,
        "stored_twice": unsent,
        "errors": errors + sum(job.failed for job in jobs) + server.log.read_text().count("Traceback"),
        "overassigned": _count_overassigned(project),
        **_latencies(team),
        "submissions_a_second": len(moments) / seconds,
        "server_cpu_ms_a_submission": 1000 * cpu / len(moments),
        "share_during_ingest": ingesting.mean(),
        "share_during_retrain": retraining.mean(),
        "share_during_both": (ingesting & retraining).mean(),
        "tiles_ingested_meanwhile": after.count() - before.count(),
        "rounds_ended_meanwhile": after.round - before.round,
    }


def _build_project(folder: Path, tiles: int) -> OpenProject:
    from tests.tiny_models import save_tiny_clipseg  # It loads torch, which the other part does without.

    training = {"backbone": str(save_tiny_clipseg(folder / "weights")), "input_size": 56, "steps": 40}
    project = create_project(
        folder / "project", {"training": training, "rounds": {"first_model_min_dice": 0}}
    )
    add_imagery(project, write_survey(folder / "0.tif", math.ceil(math.sqrt(tiles)), 0))
    earlier = [add_person(project, f"Earlier {number}") for number in range(3)]
    for tile in tiles_of(project, TileState.VOTING)[:LABELLED_BEFORE]:
        mask = (project.picture(tile).pixels[..., 0] > 220) * np.uint8(HIGH)
        answer_tile(project, tile.id, dict.fromkeys(earlier, mask if mask.any() else False))
    return project


def _annotator(server: Server, user: User) -> SimulatedAnnotator:
    """The server closes a connection after 5 idle seconds. A browser that meets this unawares sends again by
    itself; httpx would not, so it gives up its connections sooner."""
    with closing(server.client(user)) as signed_in:
        http = httpx.Client(
            base_url=signed_in.base_url,
            cookies=signed_in.cookies,
            headers=signed_in.headers,
            timeout=EDITOR_TIMEOUT_SECONDS,
            limits=httpx.Limits(keepalive_expiry=2),
            trust_env=False,
        )
    return SimulatedAnnotator(http, user)


def _work(annotator: SimulatedAnnotator, submissions: int) -> int:
    """Spells of painting where there is any, else of voting. Returns how many requests failed."""
    rng, errors = random.Random(annotator.user.id), 0
    time.sleep(rng.uniform(0, 3))
    while (left := submissions - len(annotator.acknowledged)) and errors < MOST_ERRORS:
        try:
            _spell(
                annotator,
                "mask" if annotator.progress.get("to_paint") else "vote",
                min(left, rng.randint(1, SPELL)),
                rng,
            )
        except httpx.HTTPError as error:
            print(f"  {error!r}", file=sys.stderr)
            errors += 1
    return errors


def _spell(annotator: SimulatedAnnotator, stage: str, length: int, rng: random.Random) -> None:
    held: list[dict[str, Any]] = []
    for left in range(length, 0, -1):
        held += annotator.claim(stage, min(HELD[stage], left) - len(held), held)
        if not held:
            time.sleep(1)
            return
        task = held.pop(0)
        answer = annotator.answer_to(task)
        time.sleep(THINKING_SECONDS[stage] * rng.uniform(0.5, 1.5))
        if stage == "mask":
            annotator.save_draft(task, answer)
        annotator.submit(answer)


def _count_overassigned(project: OpenProject) -> int:
    """Stages of tiles that were handed to more than N people. Nobody skips, and no claim is left to lapse."""
    handed = select(func.count()).select_from(Assignment).group_by(Assignment.tile_id, Assignment.stage)
    with project.store.read() as session:
        return sum(
            people > project.settings.labeling.annotators_per_tile for people in session.scalars(handed)
        )


def _latencies(team: list[SimulatedAnnotator]) -> dict[str, float]:
    figures = {}
    for request in ("submit", "claim", "image"):
        seconds = [one for annotator in team for one in annotator.seconds[request]]
        for name, percent in (("p50", 50), ("p95", 95), ("worst", 100)):
            figures[f"{request}_{name}_ms"] = 1000 * np.percentile(seconds, percent)
    return figures


def _cpu_seconds(server: Server) -> float:
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])
