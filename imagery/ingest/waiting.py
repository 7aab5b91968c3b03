"""Progress and Cancel for reads that take long, which happen deep inside GDAL and in other threads."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

from imagery.progress import Progress, silent

TICK_SECONDS = 0.2

Result = TypeVar("Result")
_thread = threading.local()


@contextmanager
def slow_reads_shown(progress: Progress) -> Iterator[None]:
    """Within it, `progress` hears of this thread's slow reads, and can end them by raising."""
    before = getattr(_thread, "progress", silent)
    _thread.progress = progress
    try:
        yield
    finally:
        _thread.progress = before


def report(step: str, done: int, total: int) -> None:
    getattr(_thread, "progress", silent)(step, done, total)


def pause(step: str, seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        report(step, int(seconds - left), math.ceil(seconds))
        time.sleep(min(left, TICK_SECONDS))


class ReadAhead:
    """One thread that reads while the caller works. The caller is shown its slow reads, and can end them."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1)
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._pool.shutdown(cancel_futures=True)

    def submit(self, read: Callable[..., Result], *arguments: Any) -> "Reading[Result]":
        news: list[tuple[str, int, int]] = []

        def note(step: str, done: int, total: int) -> None:
            if self._closed:
                raise CancelledError
            news[:] = [(step, done, total)]

        return Reading(self._pool.submit(slow_reads_shown(note)(read), *arguments), news)


@dataclass(frozen=True)
class Reading(Generic[Result]):
    _future: Future[Result]
    _news: list[tuple[str, int, int]]

    def result(self) -> Result:
        while not wait([self._future], TICK_SECONDS).done:
            if self._news:
                report(*self._news.pop())
        return self._future.result()
