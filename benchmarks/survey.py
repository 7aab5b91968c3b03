"""Survey-sized input: ingest against GDAL, labeling during an ingest, a map's time and memory, and its seams.

`ingest`, `running`, `map` and `zones` run on generated rasters in degrees. The last two and `seams` run
DINOv2's real weights, and `seams` needs michael/ and joplin/ in the folder named by DEBRISLAB_DATA.
`county` writes the files of a drawn map with parcels, roads and an earlier flight, with any --model loaded.
`flights` and `roads` misplace a flight and centre lines by known amounts, on generated scenes and on Joplin.
"""

import argparse
import sys
from pathlib import Path

# This file's own folder would hide the package `consensus` behind the benchmark of that name.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))


import training  # noqa: F401 (before torch, whose threads it sets up)

# isort: split
from benchmarks.figures import chosen_parts, report_parts
from benchmarks.survey_parts import (
    county,
    ingest,
    mapping,
    misplaced_flights,
    misplaced_roads,
    running_ingest,
    seams,
    zones,
)

PARTS = {
    "ingest": lambda folder, given: ingest.measure(folder, given.side),
    "running": lambda folder, given: running_ingest.measure(folder, given.tiles),
    "map": lambda folder, given: mapping.measure(folder, given.side, given.model),
    "county": lambda folder, given: county.measure(folder, given.kilometers, given.model),
    "flights": lambda folder, given: misplaced_flights.measure(folder),
    "roads": lambda folder, given: misplaced_roads.measure(folder),
    "seams": lambda folder, given: seams.measure(folder, given.model),
    "zones": lambda folder, given: zones.measure(folder, given.model),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    parser.add_argument("--side", type=int, default=14_000, help="of the largest raster, in pixels")
    parser.add_argument("--tiles", type=int, default=20_000, help="of the survey in `running`, at least")
    parser.add_argument("--kilometers", type=int, default=2000, help="of the roads in `county`")
    parser.add_argument("--model", type=Path, help="a DINOv2 model folder, in place of those trained here")
    given = parser.parse_args()
    names = chosen_parts(given.parts, PARTS, parser.format_help())
    report_parts(f"Generated rasters of up to {given.side:,} px. Seams: joplin", PARTS, names, given)


if __name__ == "__main__":
    main()
