"""The pool's tiles that look most like a few examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from consensus.selection import resemblance
from db.schema.tables import Tile
from db.schema.vocabulary import TileState
from db.tiles.rounds import CellArea
from db.tiles.survey import positive_ids, tiles_in_order, train_pool
from debrislab.project.opening import OpenProject
from debrislab.search.index import SurveyIndex
from debrislab.search.index_file import ABSENT, keys_of

MOST_FOUND = 300
MOST_EXAMPLES = 300
BACKGROUND_TILES = 300


@dataclass(frozen=True)
class Similar:
    tile_ids: list[int]
    """The likest first."""
    examples_missing: int
    """They are not in the index yet, and are now next in line."""
    candidates: int
    candidates_missing: int


def find_similar(
    project: OpenProject, example_ids: Sequence[int], flight_id: int, area: CellArea | None = None
) -> Similar:
    """Among train tiles only: val and test tiles that were picked for their looks would bend the scores."""
    index = SurveyIndex(project)
    with project.store.read() as session:
        examples = tiles_in_order(session, example_ids[:MOST_EXAMPLES])
        ids, keys = train_pool(session, flight_id, area)
    with index.file.open() as view:
        example_rows, rows = view.rows_of(keys_of(examples)), view.rows_of(keys)
        found = np.flatnonzero((rows != ABSENT) & ~np.isin(ids, example_ids))
        if (seen := example_rows[example_rows != ABSENT]).size:
            background = view.sample(BACKGROUND_TILES)
            known = np.concatenate([view.looks(seen), background])
            is_example = np.arange(len(known)) < len(seen)
            scores = resemblance(view.all_looks(), background.mean(axis=0), known, is_example)
            found = found[np.argsort(-scores[rows[found]], kind="stable")]
    missing = [tile.id for tile, row in zip(examples, example_rows, strict=True) if row == ABSENT]
    if missing:
        index.ask_for(missing)
    best = ids[found[: MOST_FOUND if seen.size else 0]].tolist()
    return Similar(best, len(missing), len(ids), int((rows == ABSENT).sum()))


def debris_so_far(project: OpenProject) -> Sequence[int]:
    with project.store.read() as session:
        return positive_ids(session, MOST_EXAMPLES)


def still_in_pool(project: OpenProject, tile_ids: Sequence[int]) -> list[Tile]:
    with project.store.read() as session:
        return [tile for tile in tiles_in_order(session, tile_ids) if tile.state is TileState.POOL]
