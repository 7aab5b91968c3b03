"""Wall time beside CPU time, which says more where the cores are shared."""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import psutil
from numpy.typing import NDArray

Seconds = NDArray[np.float64]
"""Wall, then CPU."""


def now() -> Seconds:
    return np.array([time.perf_counter(), time.process_time()])


def timed(work: Callable[[], object]) -> Seconds:
    start = now()
    work()
    return now() - start


class StepClock:
    """A `Progress` that adds up the time of each step."""

    def __init__(self) -> None:
        self.spent: dict[str, Seconds] = defaultdict(lambda: np.zeros(2))
        self._step, self._since = "Starting", now()

    def __call__(self, step: str, done: int, total: int) -> None:
        moment = now()
        self.spent[self._step] += moment - self._since
        self._step, self._since = step, moment


def watch(name: str, script: str, words: list[object], meanwhile: Callable[[], None]) -> dict[str, float]:
    """Runs Python code in a process of its own, and calls `meanwhile` twice a second."""
    command = [sys.executable, "-c", script, *map(str, words)]
    start, cpu, peak = time.perf_counter(), 0.0, 0
    with subprocess.Popen(command, stdout=sys.stderr) as running:
        process = psutil.Process(running.pid)
        while running.poll() is None:
            with suppress(psutil.Error):
                cpu, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
            meanwhile()
            time.sleep(0.5)
    if running.returncode:
        sys.exit(f"{name} failed.")
    return {
        f"{name}_minutes": (time.perf_counter() - start) / 60,
        f"{name}_cpu_minutes": cpu / 60,
        f"{name}_peak_gb": peak / 1e9,
    }
