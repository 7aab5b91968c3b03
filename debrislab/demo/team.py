"""The work that the simulated team has done when the demo opens. It never answers after that."""

from collections.abc import Sequence

import numpy as np

from consensus.classes import is_debris
from db.engines.store import Session
from db.people import accounts
from db.queue import annotations
from db.schema.tables import Flight, Tile
from db.schema.vocabulary import Role, TileState
from db.tiles.check_sample import is_sampled
from db.tiles.records import list_tiles
from debrislab.demo.simulated import CAREFUL, OVER_LABELER, UNDER_LABELER, Habits, simulated_mask
from debrislab.project.opening import OpenProject
from debrislab.review.settling import Order, carry_out
from debrislab.totals.drawing import draw_sample
from imagery.progress import Progress
from imagery.scene import Scene

# The names don't give the habits away: the statistics should.
TEAM = {
    "Simulated annotator A": CAREFUL,
    "Simulated annotator B": OVER_LABELER,
    "Simulated annotator C": UNDER_LABELER,
}
SIMULATED_LEAD = "Simulated lead"
SAMPLED_TILES, LEFT_FOR_THE_USER = 28, 34

Members = Sequence[tuple[int, Habits]]


def simulate_team(project: OpenProject, flight: Flight, scene: Scene, progress: Progress) -> None:
    """They answer the round, finish a check sample, and then begin tiles that the user's answer finishes.

    The sample is drawn now, and so without a model: a later one would take tiles that the user is at work on.
    """
    rng = np.random.default_rng(0)
    with project.store.write() as session:
        team = [(accounts.add_user(session, name, Role.ANNOTATOR).id, how) for name, how in TEAM.items()]
        lead = accounts.add_user(session, SIMULATED_LEAD, Role.LEAD)

    def answer_the_round(step: str) -> None:
        with project.store.write() as session:
            tiles = list_tiles(session, [TileState.VOTING])
            for done, tile in enumerate(tiles):
                progress(step, done, len(tiles))
                _answer(session, tile, scene, team, rng)

    answer_the_round("Simulating annotators")
    draw_sample(project, flight, SAMPLED_TILES, lead.id, random=rng)
    answer_the_round("Simulating a check sample")
    with project.store.read() as session:
        held = [tile for tile in list_tiles(session, [TileState.HELD]) if is_sampled(session, tile)]
    carry_out(project, lead, [Order(tile=tile.id, basis=tile.basis, action="majority") for tile in held])

    with project.store.write() as session:
        pool = sorted(list_tiles(session, [TileState.POOL]), key=lambda tile: tile.shuffle)
        for done, tile in enumerate(pool[:LEFT_FOR_THE_USER]):
            progress("Leaving tiles for you", done, LEFT_FOR_THE_USER)
            absent = team[rng.integers(len(team))]
            _answer(session, tile, scene, [member for member in team if member != absent], rng)


def _answer(session: Session, tile: Tile, scene: Scene, team: Members, rng: np.random.Generator) -> None:
    assert tile.cell_column is not None and tile.cell_row is not None
    truth = scene.truth(tile.cell_column, tile.cell_row, tile.width)
    masks = [simulated_mask(truth, habits, rng) for _, habits in team]
    for (user_id, _), mask in zip(team, masks, strict=True):
        annotations.add_vote(session, tile, user_id, bool(is_debris(mask).any()), rng.uniform(1, 4))
    if tile.state is TileState.PAINTING:
        for (user_id, habits), mask in zip(team, masks, strict=True):
            annotations.add_mask(
                session, tile, user_id, mask, habits.seconds_per_mask * rng.uniform(0.5, 1.5)
            )
