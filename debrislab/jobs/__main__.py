"""The process that `control.start_job` starts: PROJECT JOB_ID."""

import sys
from contextlib import suppress
from pathlib import Path

import psutil

from consensus.errors import DebrislabError
from debrislab.jobs.running import run_job
from debrislab.project.opening import OpenProject

if __name__ == "__main__":
    # People are labeling on this computer meanwhile, and they come first.
    with suppress(psutil.AccessDenied):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    with suppress(DebrislabError, KeyboardInterrupt):  # It is the job's outcome, and recorded as that.
        run_job(OpenProject(Path(sys.argv[1])), int(sys.argv[2]))
