"""Turning finished tiles into examples, a few seconds' worth at a time."""

import time
from collections.abc import Sequence

from consensus.classes import with_no_data
from db.models.lessons import LessonTile
from db.review.answers import tile_answers
from db.schema.tables import Tile
from debrislab.review.merging import Merger
from debrislab.worker.workbench import Workbench
from training.data.encoding import in_batches
from training.ridge.examples import Example

STUDY_SECONDS = 4


class Studied:
    def __init__(self) -> None:
        self.rule = ""
        self.tiles: dict[LessonTile, tuple[Tile, Example] | None] = {}
        """None for one whose picture can't be read."""


def study(bench: Workbench, lesson: Sequence[LessonTile]) -> list[tuple[Tile, Example]] | None:
    """None until all are done. Their features are then in the cache."""
    project, studied, until = bench.project, bench.kept(Studied), time.monotonic() + STUDY_SECONDS
    known = studied.tiles if studied.rule == project.settings.labeling.rule else {}
    studied.rule, studied.tiles = (
        project.settings.labeling.rule,
        {one: known[one] for one in lesson if one in known},
    )
    with project.store.read() as session:
        merger = Merger(project, session)
        for batch in in_batches(one for one in lesson if one not in known):
            by_tile = {tile: one for one in batch if (tile := session.get(Tile, one.id))}
            done: dict[LessonTile, tuple[Tile, Example] | None] = dict.fromkeys(batch)
            for tile, picture in bench.pictures(by_tile, len(batch)):
                mask = with_no_data(merger.final(tile_answers(session, tile)), picture.valid)
                done[by_tile[tile]] = tile, Example.of(tile.name, tile.block, bench.source(tile), mask)
            if sources := [example.source for _, example in filter(None, done.values())]:
                bench.encoder.features(sources)
            studied.tiles |= done
            if time.monotonic() > until:
                return None
    return [pair for one in lesson if (pair := studied.tiles[one])]
