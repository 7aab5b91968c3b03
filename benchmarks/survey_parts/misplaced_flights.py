"""How well two flights are lined up when the earlier one's georeferencing is off by a known amount."""

import sys
from pathlib import Path

import numpy as np

from benchmarks.survey_parts.placed import JOPLIN_EPSG, placed
from consensus.classes import NO_DEBRIS, is_debris
from debrislab.maps.change.comparing import Comparison
from debrislab.maps.change.matching import Change
from debrislab.maps.raster.blocks import FinishedBlocks
from imagery.scene import generate_scene
from tests.real_data import find_real_data

WITHIN_REACH = [(0, 0), (3, -4), (-8, -6), (-9, 12), (20, 0), (15, 20)]
PAST_REACH = [(-60, 10), (30, -95), (150, 150)]


def measure(folder: Path) -> dict[str, float]:
    return _on_joplin(folder) | _on_a_scene(folder)


def _on_joplin(folder: Path) -> dict[str, float]:
    """A tornado lies between the flights. Their own offset is the median measured without a shift."""
    before, after = (
        sorted((find_real_data(name) or sys.exit(f"Set DEBRISLAB_DATA to where {name}/ is.")).glob("*.tif"))
        for name in ("joplin-before", "joplin")
    )
    later, shares, residuals = placed(folder / "after", after, JOPLIN_EPSG), {}, {}
    for off in WITHIN_REACH + PAST_REACH:
        comparison, pixels = _compared(placed(folder / f"before {off}", before, JOPLIN_EPSG, off), later)
        shares[off] = pixels[NO_DEBRIS] / pixels.sum()
        residuals[off] = [np.subtract(found, off) for found in comparison.offsets.values() if found]
    own = np.median(residuals[0, 0], axis=0)
    errors = np.hypot(*(np.concatenate([residuals[off] for off in WITHIN_REACH]) - own).T)
    return {
        "joplin_own_offset_m": np.hypot(*own),
        "joplin_least_compared": min(shares[off] for off in WITHIN_REACH),
        "joplin_median_error_m": np.median(errors),
        "joplin_worst_error_m": errors.max(),
        "joplin_most_compared_past_reach": max(shares[off] for off in PAST_REACH),
    }


def _on_a_scene(folder: Path) -> dict[str, float]:
    """The later picture is of the town unharmed, and its classes keep the debris of the western half."""
    storm, mended = (
        generate_scene(folder / f"{before}.tif", meters_per_pixel=0.39, before=before)
        for before in (False, True)
    )
    kept = storm.classes.copy()
    kept[:, kept.shape[1] // 2 :] = NO_DEBRIS
    remaining, debris = is_debris(kept).sum(), is_debris(storm.classes).sum()
    later, errors, shares = placed(folder / "mended", [mended.path], storm.epsg, classes=kept), [], []
    for off in WITHIN_REACH:
        _, pixels = _compared(
            placed(folder / f"storm {off}", [storm.path], storm.epsg, off, storm.classes), later
        )
        found = pixels[[Change.CLEARED, Change.REMAINING, Change.NEW]]
        errors.append(abs(found - (debris - remaining, remaining, 0)).max() / debris)
        shares.append(1 - pixels[Change.NOT_LINED_UP] / pixels.sum())
    return {"scene_worst_error_share": max(errors), "scene_least_compared": min(shares)}


def _compared(earlier: FinishedBlocks, later: FinishedBlocks) -> tuple[Comparison, np.ndarray]:
    """And the pixels of each `Change`."""
    comparison = Comparison(earlier, later)
    counts = [np.bincount(comparison.of(block).ravel(), minlength=256) for block in comparison.blocks]
    return comparison, np.sum(counts, axis=0)[: len(Change) + 1]
