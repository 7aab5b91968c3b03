"""Training and prediction: speed against the paper's way, a whole retrain, memory, and accuracy.

Usage: python benchmarks/model.py [speed] [retrain] [memory] [accuracy] [first_round]

The first three run a full-size CLIPSeg with random weights on generated scenes. The last two run DINOv2's
real weights on `michael`, in the folder named by DEBRISLAB_DATA. All five take most of an hour on two cores.
"""

import json
import sys
import tempfile
from pathlib import Path

# This file's own folder would hide the package `consensus` behind the benchmark of that name.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import psutil
from rich.console import Console
from rich.table import Table

import training  # noqa: F401 (before torch, whose threads it sets up)

# isort: split
from benchmarks.model_parts import accuracy, memory, retrain, speed

PARTS = {
    "speed": speed.measure,
    "retrain": retrain.measure,
    "memory": memory.measure,
    "accuracy": accuracy.measure,
    "first_round": accuracy.measure_first_round,
}


def main(names: list[str]) -> None:
    if not set(names) <= set(PARTS):
        sys.exit(__doc__)
    if {"accuracy", "first_round"} & set(names):
        accuracy.michael()
    figures: dict[str, float] = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name in names:
            print(f"Measuring {name}...", file=sys.stderr)
            figures |= PARTS[name](Path(folder))
            figures[f"load_after_{name}"] = psutil.getloadavg()[0]
    figures = {name: float(f"{value:.4g}") for name, value in figures.items()}
    table = Table("figure", "value", title="CLIPSeg: random weights. Dice: DINOv2 on michael")
    for name, value in figures.items():
        table.add_row(name, f"{value:g}")
    Console().print(table)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(sys.argv[1:] or list(PARTS))
