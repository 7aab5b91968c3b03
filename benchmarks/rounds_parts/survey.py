"""Replays labeling rounds on a generated survey, in a real project with default settings and no server.

The scene's true masks stand in for annotators. A random round holds debris as the pool does, so that share
is the baseline: counting the four or so positives of a drawn round would only add noise.
"""

import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

import debrislab
from benchmarks.rounds_parts.survey_scene import CELL_METERS, CELL_PIXELS, SHEET_CELLS, draw_survey
from consensus.classes import Mask
from db.history.sweeps import catch_up
from db.schema.tables import Tile
from db.schema.vocabulary import Split, TileState
from db.tiles.records import list_tiles
from db.tiles.rounds import pool_tile_ids, start_next_round
from debrislab.project.status import project_status
from debrislab.rounds.choosing import fill_round
from debrislab.search.shortlist import rank_by_index
from tests.imagery.rasters import north_up, write_raster

SEED, SHEETS, CHOSEN_ROUNDS = 0, 50, 3


def new_project(folder: Path) -> tuple[debrislab.Project, dict[int, Mask]]:
    """With the masks of its positive tiles."""
    project, classes = debrislab.Project.create(folder, annotators_per_tile=1, backbone="dinov2"), []
    for number, sheet in enumerate(draw_survey(SEED, SHEETS)):
        place = north_up(CELL_METERS / CELL_PIXELS, east=number * SHEET_CELLS * CELL_METERS)
        write_raster(folder / "imagery" / f"{number}.tif", np.moveaxis(sheet.pixels, 2, 0), place)
        classes.append(sheet.classes)
    project.ingest([folder / "imagery"], event="Coast", progress=False)
    tiles = tiles_in(project, *TileState)
    assert len(tiles) == SHEETS * SHEET_CELLS**2
    west, north = min(tile.cell_column for tile in tiles), max(tile.cell_row for tile in tiles)
    cells = np.hstack(classes).reshape(SHEET_CELLS, CELL_PIXELS, -1, CELL_PIXELS)
    masks = {tile.id: cells[north - tile.cell_row, :, tile.cell_column - west] for tile in tiles}
    return project, {tile_id: mask.copy() for tile_id, mask in masks.items() if mask.any()}


def tiles_in(project: debrislab.Project, *states: TileState) -> list[Tile]:
    with project.store.read() as session:
        return list(list_tiles(session, states))


def label_round(project: debrislab.Project, masks: dict[int, Mask]) -> None:
    blank, paths = np.zeros((CELL_PIXELS, CELL_PIXELS), np.uint8), []
    for tile in tiles_in(project, TileState.VOTING):
        paths.append(project.folder.parent / f"{tile.name}.png")
        Image.fromarray(masks.get(tile.id, blank)).save(paths[-1])
    project.import_labels(paths, annotator="Truth", progress=False)


def retrain(project: debrislab.Project) -> None:
    project.retrain(progress=False)


def rank_only(project: debrislab.Project) -> None:
    """As the worker chooses between retrains."""
    with project.store.write() as session:
        start_next_round(session)
    catch_up(project.store)
    rank_by_index(project)
    fill_round(project, is_new=True)


def replay(
    original: Path, name: str, masks: dict[int, Mask], end_round: Callable[[debrislab.Project], None]
) -> dict[str, float]:
    """On a copy of the project: a random round, longer if it has no train positive, then the chosen ones."""
    folder = original.with_name(name)
    shutil.copytree(original, folder, ignore=shutil.ignore_patterns("tiles", "*.tif"))
    (folder / "tiles").symlink_to(original / "tiles")
    project, found, by_chance = debrislab.Project(folder), [], []
    label_round(project, masks)
    while not project_status(project).count(split=Split.TRAIN, positive=True):
        fill_round(project, is_new=True)
        label_round(project, masks)
    for _ in range(CHOSEN_ROUNDS):
        with project.store.read() as session:
            share = fmean(tile_id in masks for tile_id in pool_tile_ids(session, 1, None))
        end_round(project)
        chosen = tiles_in(project, TileState.VOTING)
        found.append(sum(tile.id in masks for tile in chosen))
        by_chance.append(share * len(chosen))
        print(f"{name}: {found[-1]} of {len(chosen)}, against {by_chance[-1]:.1f}", file=sys.stderr)
        label_round(project, masks)
    return {name: sum(found) / sum(by_chance), f"{name}_first": found[0] / by_chance[0]}


def measure(scratch: Path) -> dict[str, float]:
    project, masks = new_project(scratch / "project")
    with project:
        began = time.process_time()
        indexed = project.index(progress=False).indexed
        milliseconds = 1000 * (time.process_time() - began) / indexed
    return {
        "index_cpu_ms_a_tile": milliseconds,
        **replay(project.folder, "survey_gain_index_alone", masks, rank_only),
        **replay(project.folder, "survey_gain", masks, retrain),
    }
