"""A team's load on the real server, how its times grow, and how long a lead's steps block it.

Usage: python benchmarks/team.py [load] [growth] [locks] [--scale SHARE]

The annotators are simulated and the imagery is generated. The load takes 8 minutes on two cores.
--scale 0.05 gives a trial run, with that share of the submissions, tiles and masks.
"""

import argparse
import sys
from pathlib import Path

# This file's own folder would hide the package `consensus` behind the benchmark of that name.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))


from benchmarks.figures import chosen_parts, report_parts
from benchmarks.team_parts import growth, load, locks

PARTS = {"load": load.measure, "growth": growth.measure, "locks": locks.measure}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--scale", type=float, default=1.0)
    asked = parser.parse_args()
    names = chosen_parts(asked.parts, PARTS, __doc__)
    report_parts("Simulated annotators; a tiny CLIPSeg with random weights", PARTS, names, asked.scale)


if __name__ == "__main__":
    main()
