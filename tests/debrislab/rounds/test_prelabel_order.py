"""A huge addition to a round holds up neither its painters' pre-labels nor the next round's choice."""

import pytest
from sqlalchemy import select

from db.schema.tables import Prelabel
from db.schema.vocabulary import JobKind, TileState
from debrislab.rounds import choosing
from tests.jobs import prelabels_are_missing, run, work
from tests.projects import add_imagery, answer_tile, claim, tiles_of, write_images


@pytest.fixture
def crowded(trained, tmp_path):
    """A lead has added 60 tiles to a round of 8, and none of them has a pre-label yet."""
    add_imagery(trained, write_images(tmp_path / "town", 60), "Town")
    choosing.add_tiles(trained, choosing.pool_in_area(trained, 2, None))
    return trained


def prelabels(project):
    with project.store.read() as session:
        return session.execute(select(Prelabel.id, Prelabel.tile_id).order_by(Prelabel.id)).all()


def test_tiles_are_prelabelled_as_the_queue_hands_them_out(crowded):
    last = max(
        tiles_of(crowded, TileState.VOTING), key=lambda tile: (tile.split == "train", tile.queue_place)
    )
    answer_tile(crowded, last.id, {crowded.annotator: True})
    before = len(prelabels(crowded))
    work(crowded)
    to_paint, *others = (tile_id for _, tile_id in prelabels(crowded)[before:])
    assert to_paint == last.id and len(others) > 30
    queue = [tile_id for tile_id in claim(crowded, crowded.annotator, "vote", 99) if tile_id in others]
    assert others[: len(queue)] == queue and len(queue) > 30


def test_the_next_round_is_chosen_after_one_rounds_worth_of_prelabels(crowded):
    carried, before_choosing = {tile.id for tile in tiles_of(crowded, TileState.VOTING)}, []

    def watch(step, done, total):
        if step == "Pre-labeling the round" and len(tiles_of(crowded, TileState.VOTING)) == len(carried):
            before_choosing.append((done, total))

    assert f"4 new tiles and {len(carried)} carried over" in run(crowded, JobKind.RETRAIN, watch)
    assert before_choosing == [(done, 8) for done in range(8)]
    chosen = {tile.id for tile in tiles_of(crowded, TileState.VOTING)} - carried
    assert chosen < set(claim(crowded, crowded.annotator, "vote", 24))
    assert not prelabels_are_missing(crowded)
