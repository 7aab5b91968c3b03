"""The worker's loop."""

import time
import traceback
from contextlib import suppress
from pkgutil import resolve_name

from filelock import Timeout

from consensus.errors import DebrislabError
from debrislab.project.opening import OpenProject
from debrislab.project.tile_users import using_tiles
from debrislab.worker.chores import Chore, jobs_in_the_way, next_chore
from debrislab.worker.state import STARTING, WorkerFiles
from debrislab.worker.workbench import Workbench
from imagery.files.disk_space import explained

LINGER_SECONDS = 120
"""Loading the encoder takes far longer than most chores, and a team finishes a tile every minute or so."""
POLL_SECONDS = 1


def work(project: OpenProject, linger_seconds: float = LINGER_SECONDS) -> None:
    """Until nothing has been due for `linger_seconds`, or a job needs the room. Unless another is at it."""
    files, bench = WorkerFiles(project), Workbench(project)
    with suppress(Timeout), files.lock.acquire(timeout=POLL_SECONDS):
        idle_since = time.monotonic()
        while True:
            project.reload_settings()
            state = files.read()
            chore = next_chore(project, state)
            state.doing = chore.name if chore else ""
            files.write(state)
            if chore:
                _note_outcome(files, chore, _attempt(bench, chore))
                idle_since = time.monotonic()
            elif jobs_in_the_way(project) or time.monotonic() - idle_since >= linger_seconds:
                return
            else:
                time.sleep(POLL_SECONDS)


def _attempt(bench: Workbench, chore: Chore) -> str | None:
    """Why it failed, if it did."""
    try:
        with using_tiles(bench.project.folder):
            if resolve_name(chore.work)(bench) or not chore.is_due(bench.project):
                return None
        return bench.forgive_unreadable() or "It got no further."
    except DebrislabError as error:
        return str(error)
    except OSError as error:
        return explained(error)
    except Exception as error:
        traceback.print_exc()
        return f"A fault in debrislab stopped it: {error!r}. See jobs/worker.log."


def _note_outcome(files: WorkerFiles, chore: Chore, failure: str | None) -> None:
    state = files.read()
    state.failures.pop(STARTING, None)
    if failure:
        state.fail(chore.name, failure)
    else:
        state.failures.pop(chore.name, None)
    files.write(state)
