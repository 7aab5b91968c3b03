"""Running a benchmark's parts, and printing what they measured."""

import json
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

import psutil
from rich.console import Console
from rich.table import Table


def chosen_parts(asked: Sequence[str], parts: Collection[str], usage: str) -> list[str]:
    """All of them, unless some are asked for."""
    if not set(asked) <= set(parts):
        sys.exit(usage)
    return list(asked or parts)


def report_parts(
    title: str, parts: Mapping[str, Callable[..., dict[str, float]]], names: Iterable[str], *options: object
) -> None:
    """Each part is given an empty folder of its own, then the `options`."""

    def measure(name: str) -> dict[str, float]:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            return parts[name](Path(folder), *options)

    report(title, names, measure)


def report(title: str, parts: Iterable[str], measure: Callable[[str], dict[str, float]]) -> None:
    """A table, then one line of JSON. The load after each part shows whether the cores were shared."""
    figures: dict[str, float] = {}
    for part in parts:
        print(f"Measuring {part}...", file=sys.stderr)
        figures |= measure(part)
        figures[f"load_after_{part}"] = psutil.getloadavg()[0]
    figures = {name: float(f"{value:.4g}") for name, value in figures.items()}
    table = Table("figure", "value", title=title)
    for name, value in figures.items():
        table.add_row(name, f"{value:g}")
    Console().print(table)
    print(json.dumps(figures))
