"""Real processes, forked from one that has the libraries loaded, and struck at a counted moment.

The moments of a process are just before and just after each change to a file and each commit.
"""

import gc
import math
import multiprocessing
import os
import signal
import sys
from dataclasses import dataclass

from sqlalchemy import Engine, event
from sqlalchemy.orm import Session, configure_mappers

from consensus.errors import DebrislabError
from debrislab.jobs import context

FORKS = multiprocessing.get_context("forkserver")
FILE_CHANGES = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate"}
WAIT_SECONDS = 300
EVERY_MOMENT = -1

configure_mappers()  # Once, before any fork.


def preload(*modules):
    """Of use only before the first process is started."""
    FORKS.set_forkserver_preload([__name__, "labeling_app.server.app", "labeling_app.cli.main", *modules])


def kill_self():
    os.kill(os.getpid(), signal.SIGKILL)


def strike_at(moment, strike, passed):
    """Calls `strike` when `passed` reaches `moment`. Both are shared with the test."""

    def tick(*_):
        passed.value += 1
        if moment.value in (passed.value, EVERY_MOMENT):
            strike()

    def tick_when_done(frame, happening, _):
        if frame.f_code is not audit.__code__:
            sys.setprofile(None)
            tick()

    def audit(name, details):
        opens_to_write = name == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if (opens_to_write or name in FILE_CHANGES) and "__pycache__" not in str(details[0]):
            tick()
            sys.setprofile(tick_when_done)

    event.listen(Engine, "commit", tick)
    event.listen(Session, "after_commit", tick)
    sys.addaudithook(audit)


@dataclass(frozen=True)
class Ended:
    exit_code: int
    moments: int
    error: str | None


class Apart:
    """`work` runs in a process of its own. At `moment`, if that is not 0, it calls `strike`."""

    def __init__(self, work, moment=0, strike=kill_self):
        self._moment, self._passed = FORKS.RawValue("l", moment), FORKS.RawValue("l")
        self._errors = FORKS.SimpleQueue()
        self.process = FORKS.Process(
            target=_run, args=(work, self._moment, strike, self._passed, self._errors)
        )
        self.process.start()

    def strike_in(self, moments):
        self._moment.value = self._passed.value + moments

    def ended(self):
        try:
            self.process.join(WAIT_SECONDS)
            error = None if self._errors.empty() else self._errors.get()
            return Ended(self.process.exitcode, self._passed.value, error)
        finally:
            self.process.kill()


def run_apart(work, *strike):
    return Apart(work, *strike).ended()


def _run(work, moment, strike, passed, errors):
    gc.freeze()  # Or each collection would copy all the memory that the fork shares.
    context.REPORT_SECONDS = math.inf  # So that the moments don't depend on the clock.
    strike_at(moment, strike, passed)
    try:
        work()
    except (DebrislabError, OSError) as error:  # As the command line reports them.
        errors.put(str(error)[:2000])
