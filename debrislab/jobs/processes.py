"""Processes that work on a project beside the server."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from training.own_group import own_group


def start_module(
    module: str, *arguments: object, log: Path, stdin: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    log.parent.mkdir(exist_ok=True)
    with log.open("wb") as output:
        return subprocess.Popen(
            # -P: a folder called "db" or "training" where the server was started must not be imported.
            [sys.executable, "-P", "-m", module, *map(str, arguments)],
            stdin=stdin,
            stdout=output,
            stderr=output,
            **own_group(),
        )


def lower_priority() -> None:
    """People are labeling on this computer meanwhile, and they come first."""
    with suppress(psutil.AccessDenied):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
