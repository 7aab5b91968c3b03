"""The process that `watching` starts: PROJECT. It ends when its standard input is closed."""

import os
import sys
import threading
from pathlib import Path

from debrislab.jobs.processes import lower_priority
from debrislab.project.opening import OpenProject
from debrislab.worker.working import work


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)  # A chore can be cut short anywhere.


if __name__ == "__main__":
    lower_priority()
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    work(OpenProject(Path(sys.argv[1])))
