"""The worker's chores."""

import gzip
import json
from typing import Any

from consensus.runs import to_runs
from db.tiles.records import get_tile
from debrislab.labeling.click_grids.files import forget_answered_asks, grid_path, lacking_later, lacking_now
from debrislab.worker.workbench import Workbench
from imagery.files.atomic import write_whole
from training.click_grid import ClickGrid, click_grid

CHORE_TILES = 4


def grid_json(grid: ClickGrid) -> dict[str, Any]:
    height, width = grid.labels.shape
    return {
        "width": width,
        "height": height,
        "runs": to_runs(grid.labels),
        "features": grid.features.tolist(),
    }


def make_grids_now(bench: Workbench) -> int:
    return _make_few(bench, lacking_now(bench.project))


def make_grids_for_later(bench: Workbench) -> int:
    return _make_few(bench, lacking_later(bench.project))


def _make_few(bench: Workbench, tile_ids: list[int]) -> int:
    project, passed_over = bench.project, len(bench.unreadable)
    with project.store.read() as session:
        tiles = [get_tile(session, tile_id) for tile_id in tile_ids[: CHORE_TILES + passed_over]]
    read = bench.pictures(tiles, CHORE_TILES)
    for tile, picture in read:
        features = bench.encoder.features([bench.source(tile)])[0].numpy()
        text = json.dumps(grid_json(click_grid(picture, features)), separators=(",", ":"))
        write_whole(grid_path(project, tile.content_hash), gzip.compress(text.encode(), 6))
    forget_answered_asks(project)
    return len(read) + len(bench.unreadable) - passed_over
