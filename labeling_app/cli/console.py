"""What commands print. Results go to standard output; progress and errors to standard error."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import Any

from rich import progress as bars
from rich.console import Console
from rich.table import Table

from imagery.progress import Progress

UNWRAPPED_WIDTH = 1000
"""In a file or a pipe, a table's row stays one line."""
SPEED_WINDOW_SECONDS = 600
"""A block of a map can take longer than rich's own 30 s."""


def _console(*, stderr: bool = False) -> Console:
    # Names and paths are the user's text, not markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(text: str) -> None:
    _console().print(text)


def note(text: str) -> None:
    _console(stderr=True).print(text)


@cache
def note_once(text: str) -> None:
    note(text)


class NotingHandler(logging.Handler):
    """Shows what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        note_once(record.getMessage())


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def say_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    console = _console()
    if not console.is_terminal:
        console.width = UNWRAPPED_WIDTH
    console.print(table)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar on a terminal. In a log: a line for each step, and for each tenth of it."""
    console = _console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
    )
    with bars.Progress(
        *columns,
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        speed_estimate_period=SPEED_WINDOW_SECONDS,
    ) as display:
        task, shown = display.add_task("", total=None), ("", 0)

        def show(step: str, done: int, total: int) -> None:
            nonlocal shown
            now = step, (10 * done // total if total >= 100 else 0)
            if step != shown[0]:
                display.reset(task, description=step, completed=done)  # Resumed work isn't timed.
            display.update(task, completed=done, total=total or None)
            if now != shown and not console.is_terminal:
                seconds = display.tasks[0].time_remaining
                left = f", {timedelta(seconds=seconds)} left" if seconds else ""
                console.print(f"{step}: {done:,} of {total:,}{left}" if done else step)
            shown = now

        yield show
