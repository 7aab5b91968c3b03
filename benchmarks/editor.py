"""The editor in Chromium, on generated 1024 px tiles: its speed, losses under faults, and clicks saved.

Usage: python benchmarks/editor.py [speed] [survival] [effort]
"""

import sys
import tempfile
from pathlib import Path

# This file's own folder would hide the package `consensus` behind the benchmark of that name.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from playwright.sync_api import sync_playwright

from benchmarks.editor_parts import effort, speed, survival
from benchmarks.editor_parts.bench import Bench
from benchmarks.figures import chosen_parts, report
from tests.browser.chromium import launch

PARTS = {"speed": speed.measure, "survival": survival.measure, "effort": effort.measure}


def main(names: list[str]) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, sync_playwright() as playwright:
        bench = Bench(Path(folder), launch(playwright))
        with bench.server:
            report("The editor, on generated scenes", names, lambda name: PARTS[name](bench))


if __name__ == "__main__":
    main(chosen_parts(sys.argv[1:], PARTS, __doc__))
