"""What a model gives a team while it labels.

Usage: python benchmarks/rounds.py [PART]...

choosing: debris in chosen rounds over random ones, on `michael`.
survey: the same on 20,000 generated tiles, 2% of them positive, with look-alikes.
searching: time and memory to search an index of 200,000 tiles, whose looks are random numbers.
clicks: Dice after a few smart clicks on `joplin-labelled`, in Chromium, and the time of one.
live: the time to the first pre-label, and an annotator's wait for the next tile meanwhile.
live_clipseg: the same, on a full-size CLIPSeg with random weights.

Other models are DINOv2's real weights. Real data is found in the folder named by DEBRISLAB_DATA.
"""

import sys
from pathlib import Path

# This file's own folder would hide the package `consensus` behind the benchmark of that name.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))


import training  # noqa: F401 (before torch, whose threads it sets up)

# isort: split
from benchmarks.figures import chosen_parts, report_parts
from benchmarks.rounds_parts import choosing, clicks, live, searching, survey

PARTS = {
    "choosing": choosing.measure,
    "survey": survey.measure,
    "searching": searching.measure,
    "clicks": clicks.measure,
    "live": live.measure,
    "live_clipseg": live.measure_clipseg,
}


if __name__ == "__main__":
    report_parts(
        "DINOv2's real weights; simulated annotators", PARTS, chosen_parts(sys.argv[1:], PARTS, __doc__)
    )
