"""The process that `control.start_job` starts: PROJECT JOB_ID."""

import sys
from contextlib import suppress
from pathlib import Path

from consensus.errors import DebrislabError
from debrislab.jobs.processes import lower_priority
from debrislab.jobs.running import run_job
from debrislab.project.opening import OpenProject

if __name__ == "__main__":
    lower_priority()
    with suppress(DebrislabError, KeyboardInterrupt):  # It is the job's outcome, and recorded as that.
        run_job(OpenProject(Path(sys.argv[1])), int(sys.argv[2]))
