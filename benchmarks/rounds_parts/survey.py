"""Replays labeling rounds on a generated survey, in a real project with default settings and no server.

The scene's true masks stand in for annotators. A random round holds debris as the pool does, so that share
is the baseline: counting the four or so positives of a drawn round would only add noise.
"""

import sys
import time
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

import debrislab
from benchmarks.rounds_parts.survey_scene import CELL_METERS, CELL_PIXELS, SHEET_CELLS, draw_survey
from consensus.classes import Mask
from db.schema.tables import Tile
from db.schema.vocabulary import Split, TileState
from db.tiles.records import list_tiles
from debrislab.project.status import project_status
from debrislab.rounds.choosing import fill_round
from debrislab.search.shortlist import make_shortlist
from tests.imagery.rasters import north_up, write_raster

SEED, SHEETS, CHOSEN_ROUNDS = 0, 50, 3
LIKELIEST = 100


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


def measure(scratch: Path) -> dict[str, float]:
    project, masks = new_project(scratch / "project")
    began = time.process_time()
    indexed = project.index(progress=False).indexed
    figures = {"index_cpu_ms_a_tile": 1000 * (time.process_time() - began) / indexed}
    label_round(project, masks)
    while not project_status(project).count(split=Split.TRAIN, positive=True):
        fill_round(project, is_new=True)
        label_round(project, masks)
    print(f"{len(masks)} positives. After chance: {project_status(project).as_json()}", file=sys.stderr)

    found, by_chance, by_index = [], [], []
    for number in range(1, CHOSEN_ROUNDS + 1):
        share = fmean(tile.id in masks for tile in tiles_in(project, TileState.POOL))
        by_index.append(fmean(tile_id in masks for tile_id in make_shortlist(project).tile_ids[:LIKELIEST]))
        project.retrain(progress=False)
        chosen = tiles_in(project, TileState.VOTING)
        found.append(sum(tile.id in masks for tile in chosen))
        by_chance.append(share * len(chosen))
        print(f"{found[-1]} of {len(chosen)}, against {by_chance[-1]:.1f}; {by_index=}", file=sys.stderr)
        figures[f"survey_gain_round_{number}"] = found[-1] / by_chance[-1]
        label_round(project, masks)
    return {"survey_gain": sum(found) / sum(by_chance), **figures, "index_alone_precision": fmean(by_index)}
