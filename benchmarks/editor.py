"""The editor in Chromium, on generated 1024 px tiles: its speed, losses under faults, and clicks saved.

Usage: python benchmarks/editor.py [speed] [survival] [effort]
"""

import json
import sys
import tempfile
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.table import Table

sys.path.insert(0, str(Path(__file__).parents[1]))  # The tests' server and page object are not installed.

from editor_parts import effort, speed, survival
from editor_parts.bench import Bench

from tests.browser.chromium import launch

PARTS = {"speed": speed.measure, "survival": survival.measure, "effort": effort.measure}


def main(names: list[str]) -> None:
    if not set(names) <= set(PARTS):
        sys.exit(__doc__)
    figures: dict[str, float] = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, sync_playwright() as playwright:
        bench = Bench(Path(folder), launch(playwright))
        with bench.server:
            for name in names:
                print(f"Measuring {name}...", file=sys.stderr)
                figures |= PARTS[name](bench)
                figures[f"load_after_{name}"] = psutil.getloadavg()[0]
    figures = {name: round(value, 2) for name, value in figures.items()}
    table = Table("figure", "value", title="The editor, on generated scenes")
    for name, value in figures.items():
        table.add_row(name, f"{value:g}")
    Console().print(table)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(sys.argv[1:] or list(PARTS))
