"""How long `debrislab demo` takes to open, and to reach each thing that it goes on to.

Usage: python benchmarks/demo.py [FOLDER]

It runs the real command on DINOv2's real weights, which are downloaded if they are not on this computer.
CPU time is that of all its processes. The finished demo is kept if a new FOLDER is named.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

# This file's own folder would hide the package `consensus` behind the benchmark of that name.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))


import psutil

from benchmarks.figures import report
from debrislab.demo.going_on import demo_state
from debrislab.labeling.click_grids.files import lacking_now
from debrislab.project.milestones import project_milestones
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_status
from tests.serving import COMMAND, free_port

POLL_SECONDS = 1


def measure(folder: Path) -> dict[str, float]:
    command = [*COMMAND, "demo", "--folder", str(folder), "--port", str(free_port()), "--no-browser"]
    figures: dict[str, float] = {}
    began, environment = time.monotonic(), os.environ | {"DEBRISLAB_WORKER": "on"}
    server = psutil.Popen(command, stdout=subprocess.PIPE, env=environment, text=True)

    def note(name: str) -> None:
        figures.setdefault(f"{name}_s", time.monotonic() - began)
        figures.setdefault(f"{name}_cpu_s", _cpu_seconds(server))

    try:
        next(line for line in server.stdout if "goes on by itself" in line)
        note("open")
        project = OpenProject(folder)
        with closing(project.store):
            while "checked_map_s" not in figures:
                time.sleep(POLL_SECONDS)
                if job := demo_state(project).stopped_by:
                    sys.exit(job.outcome)
                so_far = project_milestones(project, project_status(project))
                reached = {
                    "smart_click": not lacking_now(project),
                    "prelabels": so_far.has_prelabels,
                    "model": so_far.has_model,
                    "checked_map": so_far.has_checked_map and not demo_state(project).next_job,
                }
                for name in filter(reached.get, reached):
                    note(name)
    finally:
        server.terminate()
        server.wait()
    return figures


def _cpu_seconds(server: psutil.Process) -> float:
    """Each process also counts the children that it has seen end."""
    seconds = 0.0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def main(kept: list[str]) -> None:
    if len(kept) > 1 or any(Path(name).exists() or name.startswith("-") for name in kept):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(kept[0]) if kept else Path(scratch, "demo")
        report("DINOv2's real weights; a generated scene", ["demo"], lambda _: measure(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
