"""Starting the worker whenever a chore is due. Only the server does, and the worker ends with it."""

import logging
import os
import subprocess
import threading
import time
from contextlib import suppress

from consensus.errors import DebrislabError
from debrislab.jobs.processes import start_module
from debrislab.project.opening import OpenProject
from debrislab.worker.chores import next_chore
from debrislab.worker.state import STARTING, WorkerFiles, retry_chores

POLL_SECONDS = 2
AFTER_A_FAULT_SECONDS = 60
DIED = "Its process ended without a result: it was killed, or ran out of memory or disk. See jobs/worker.log."

log = logging.getLogger(__name__)


def worker_is_on() -> bool:
    return os.environ.get("DEBRISLAB_WORKER", "").strip().lower() not in ("off", "0", "no", "false")


def start_watching(project: OpenProject) -> None:
    if worker_is_on():
        threading.Thread(target=_watch, args=[project], daemon=True).start()


def _watch(project: OpenProject) -> None:
    with suppress(OSError):
        retry_chores(project)
    while True:
        try:
            run_worker_if_due(project)
        except (DebrislabError, OSError):  # The database or the disk, which everyone's requests report.
            time.sleep(AFTER_A_FAULT_SECONDS / 4)
        except Exception:
            log.exception("Looking for chores failed.")
            time.sleep(AFTER_A_FAULT_SECONDS)
        time.sleep(POLL_SECONDS)


def run_worker_if_due(project: OpenProject) -> None:
    """Waits for it to end."""
    files = WorkerFiles(project)
    state = files.read()
    if state.rests(STARTING) or next_chore(project, state) is None or files.is_locked:
        return
    with start_module("debrislab.worker", project.folder, log=files.log, stdin=subprocess.PIPE) as process:
        died = process.wait()
    if died:
        state = files.read()
        state.fail(state.doing or STARTING, DIED)
        files.write(state.model_copy(update={"doing": ""}))
