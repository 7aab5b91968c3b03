"""A `debrislab` command in a process of its own, as a user runs it."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import psutil


def run_debrislab(
    *words: object, kill_when: Callable[[float], bool] = lambda seconds: False
) -> tuple[float, float]:
    """Seconds from the start of the process to its end, and its peak megabytes."""
    command = [sys.executable, "-c", "from labeling_app.cli.main import main; main()", *map(str, words)]
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=sys.stderr) as running:
        process = psutil.Process(running.pid)
        while running.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            if kill_when(seconds := time.perf_counter() - start):
                running.kill()
                return seconds, peak / 1e6
            time.sleep(0.02)
    if running.returncode:
        sys.exit(f"debrislab {words[0]} failed.")
    return time.perf_counter() - start, peak / 1e6
