"""Training and prediction: speed against the paper's way, a whole retrain, memory, and accuracy.

Usage: python benchmarks/model.py [speed] [retrain] [memory] [accuracy] [thorough] [first_round]

The first three run a full-size CLIPSeg with random weights on generated scenes. The others run DINOv2's
real weights on `michael`, in the folder named by DEBRISLAB_DATA. All take an hour or two on two cores.
"""

import sys
from pathlib import Path

# This file's own folder would hide the package `consensus` behind the benchmark of that name.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))


import training  # noqa: F401 (before torch, whose threads it sets up)

# isort: split
from benchmarks.figures import chosen_parts, report_parts
from benchmarks.model_parts import accuracy, memory, retrain, speed

PARTS = {
    "speed": speed.measure,
    "retrain": retrain.measure,
    "memory": memory.measure,
    "accuracy": accuracy.measure,
    "thorough": accuracy.measure_thorough,
    "first_round": accuracy.measure_first_round,
}


if __name__ == "__main__":
    names = chosen_parts(sys.argv[1:], PARTS, __doc__)
    if {"accuracy", "thorough", "first_round"} & set(names):
        accuracy.michael()
    report_parts("CLIPSeg: random weights. Dice: DINOv2 on michael", PARTS, names)
