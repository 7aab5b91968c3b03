"""How often a stretch is told wrongly when its line is misplaced. The truth is its state on the true line."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely
from PIL import Image
from shapely import affinity

from benchmarks.survey_parts.placed import BLOCK_METERS, BLOCK_PIXELS, JOPLIN_EPSG, placed
from consensus.classes import Mask
from debrislab.maps.raster.blocks import Block, FinishedBlocks
from debrislab.maps.raster.pasting import paste
from debrislab.maps.raster.sampling import ClassReader
from debrislab.maps.roads.lines import USUAL_WIDTH_M, read_roads
from debrislab.maps.roads.passage import MISPLACED_METERS, Finding, State, judge
from debrislab.maps.roads.stretches import cut
from debrislab.maps.roads.survey import judge_all
from imagery.files.crs import LONLAT, projected
from imagery.layers import LayerFile
from imagery.scene import generate_scene
from tests.real_data import find_real_data

SEEDS = (1, 2, 3)
SHIFTS = 12
CELL_METERS = 50
ALLOWED = {
    Finding.BLOCKED: {State.BLOCKED},
    Finding.BLOCKED_UNLESS_MISPLACED: set(State),
    Finding.MAY_BE_BLOCKED: set(State),
    Finding.NARROWED: {State.NARROWED},
    Finding.MAY_BE_NARROWED: {State.NARROWED, State.NO_DEBRIS_SEEN},
    Finding.NO_DEBRIS_SEEN: {State.NO_DEBRIS_SEEN},
}

Outcome = tuple[State, State, Finding]
"""The truth, and what was said."""


def measure(folder: Path) -> dict[str, float]:
    on_scenes = [outcome for seed in SEEDS for outcome in _outcomes(*_scene(folder / str(seed), seed))]
    return _figures("scenes", on_scenes) | _figures("joplin", list(_outcomes(*_joplin(folder / "joplin"))))


def _scene(folder: Path, seed: int) -> tuple[FinishedBlocks, list[shapely.Geometry]]:
    scene = generate_scene(folder / "scene.tif", seed=seed, meters_per_pixel=0.39)
    lines = [line & scene.ground for line in scene.streets.values()]
    return placed(folder, [scene.path], scene.epsg, classes=scene.classes), lines


def _joplin(folder: Path) -> tuple[FinishedBlocks, list[shapely.Geometry]]:
    """Its masks and lines are model-labelled. Ground without a mask is taken to hold no debris."""
    data = find_real_data("joplin-labelled") or sys.exit("Set DEBRISLAB_DATA to where joplin-labelled/ is.")
    blocks = placed(folder, [data.parent / "joplin" / "tile_32524-6161.tif"], JOPLIN_EPSG)
    side = BLOCK_PIXELS * CELL_METERS // BLOCK_METERS

    def with_masks(block: Block, classes: Mask) -> Mask:
        left, top = blocks.grid.corner(block)
        for path in (data / "masks").glob("*.png"):
            column, row = (int(part[1:]) for part in path.stem.split("_")[1:])
            mask = np.array(Image.open(path).resize((side, side), Image.Resampling.NEAREST))
            paste(mask, classes, column * side - left, -(row + 1) * side - top)
        return classes

    lines = projected(read_roads(LayerFile(data / "roads.geojson")).lines, LONLAT, blocks.grid.crs)
    return blocks.amended(with_masks), list(lines)


def _outcomes(blocks: FinishedBlocks, lines: Sequence[shapely.Geometry]) -> Iterator[Outcome]:
    """The layer is moved as a whole, by 0 to 5 m in turning directions. Unseen stretches are left out."""
    reader = ClassReader(blocks)
    for turn, meters in enumerate(np.linspace(0, MISPLACED_METERS, SHIFTS)):
        off = meters * np.array([np.cos(2.4 * turn), np.sin(2.4 * turn)])
        moved = [affinity.translate(line, *off) for line in lines]
        stretches = [one for road, line in enumerate(moved) for one in cut(road, line, USUAL_WIDTH_M)]
        for judged in judge_all(stretches, blocks):
            if judged.passage.state is not State.UNSEEN:
                stretch, (rows, own) = judged.stretch, judged.stretch.rows()
                # Only sideways: a move along the road makes it another stretch of the same road.
                sideways = stretch.course.to_the_right(rows)
                back = sideways * (sideways @ off)[:, None]
                east, north = stretch.ground(rows)
                strip = reader.at(east - back[:, :1], north - back[:, 1:])
                truth = judge(strip, own, stretch.width_m, misplaced_m=0).state
                yield truth, judged.passage.state, judged.passage.finding


def _figures(name: str, outcomes: Sequence[Outcome]) -> dict[str, float]:
    blocked = [(state, finding) for truth, state, finding in outcomes if truth is State.BLOCKED]
    figures = {
        "stretches": len(outcomes),
        "state_wrong": np.mean([state is not truth for truth, state, _ in outcomes]),
        "finding_wrong": np.mean([truth not in ALLOWED[finding] for truth, _, finding in outcomes]),
        "in_doubt": np.mean([state.value != finding.value for _, state, finding in outcomes]),
        "blocked": len(blocked),
        "blocked_in_other_state": sum(state is not State.BLOCKED for state, _ in blocked),
        "blocked_and_not_said": sum(State.BLOCKED not in ALLOWED[finding] for _, finding in blocked),
    }
    return {f"{name}_{key}": value for key, value in figures.items()}
