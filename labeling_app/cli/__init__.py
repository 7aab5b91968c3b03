"""The debrislab command."""

import os
import sys
from pathlib import Path


def _leave_out_working_folder() -> None:
    """A user's db.py or training.py there would hide our packages, in this process and in its jobs.

    PYTHONPATH often names that folder by accident, as an empty entry.
    """

    def is_safe(entry: str) -> bool:
        return Path(entry).resolve() != Path.cwd() or Path.cwd() == Path(__file__).resolve().parents[2]

    if entries := os.environ.get("PYTHONPATH"):
        sys.path[:] = filter(is_safe, sys.path)
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(is_safe, entries.split(os.pathsep)))


_leave_out_working_folder()
