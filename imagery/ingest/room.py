"""Whether the tiles of an ingest will fit on the disk, asked before any is stored."""

import math
from collections.abc import Iterable
from pathlib import Path

from consensus.errors import DebrislabError
from imagery.files.disk_space import megabytes, room_at

MOST_BYTES_PER_PIXEL = 4
"""Colours and transparency, not packed at all."""
PROBED_TILES = 24


def require_room_for_tiles(folder: Path, pixels: int, probes: Iterable[tuple[int, int]]) -> None:
    """`probes` cuts a few tiles from all over, and gives the pixels and the bytes of each.

    Water and empty ground pack into almost nothing, so no one rate fits every survey. Probes are cut only
    if unpacked pixels would not fit.
    """
    room = room_at(folder)
    if not pixels or pixels * MOST_BYTES_PER_PIXEL <= room or not (sizes := list(probes)):
        return
    probed_pixels, probed_bytes = map(sum, zip(*sizes, strict=True))
    if (needed := math.ceil(pixels * probed_bytes / probed_pixels)) > room:
        raise DebrislabError(
            f"The tiles would take about {megabytes(needed)}, and the disk that holds {folder} has "
            f"{megabytes(room)} beside what is kept for annotators' work. Free some space, or take a part "
            "of the survey with --bbox."
        )
