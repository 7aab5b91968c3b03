"""Building the sample project."""

from pathlib import Path

import numpy as np

from consensus.classes import is_debris
from consensus.errors import DebrislabError
from db.engines.store import Session
from db.people import accounts
from db.queue import annotations
from db.schema.tables import Tile
from db.schema.vocabulary import Role, TileState
from db.tiles.records import get_tile, list_tiles
from debrislab.demo.simulated import CAREFUL, OVER_LABELER, UNDER_LABELER, Habits, simulated_mask
from debrislab.ingest.ingesting import ingest
from debrislab.ingest.options import IngestOptions
from debrislab.project.opening import SETTINGS_FILE, OpenProject, create_project
from imagery.files.atomic import whole_folder
from imagery.progress import Progress, silent
from imagery.scene import Scene, generate_scene

DEMO_LEAD = "Demo lead"
DEMO_EVENT = "Generated storm"
SCENE_FILE = Path("imagery", "generated-scene.tif")
ROUND_TILES = 90
LEFT_FOR_THE_USER = 0.3
# The names don't give the habits away: the statistics should.
TEAM = {
    "Simulated annotator A": CAREFUL,
    "Simulated annotator B": OVER_LABELER,
    "Simulated annotator C": UNDER_LABELER,
}


def open_demo(folder: Path, progress: Progress = silent) -> OpenProject:
    """Built on first use. After that it is opened as it is, with whatever was labelled in it."""
    if not (folder / SETTINGS_FILE).exists():
        with whole_folder(folder) as scratch:
            _build(scratch, progress)
    if not (folder / SCENE_FILE).exists():
        raise DebrislabError(
            f"{folder} is a project of your own. Use `debrislab serve`, or another --folder."
        )
    return OpenProject(folder)


def _build(folder: Path, progress: Progress) -> None:
    project = create_project(folder, {"rounds": {"tiles": ROUND_TILES}})
    try:
        progress("Generating a storm scene", 0, 0)
        scene = generate_scene(folder / SCENE_FILE)
        ingest(project, [folder / SCENE_FILE], IngestOptions(DEMO_EVENT), progress)
        with project.store.write() as session:
            accounts.add_user(session, DEMO_LEAD, Role.LEAD)
            _simulate_team(session, scene, progress)
    finally:
        project.store.close()  # Windows can't rename a folder with open files.


def _simulate_team(session: Session, scene: Scene, progress: Progress) -> None:
    rng = np.random.default_rng(0)
    team = [(accounts.add_user(session, name, Role.ANNOTATOR).id, habits) for name, habits in TEAM.items()]
    tiles = list_tiles(session, [TileState.VOTING])
    for done, tile in enumerate(tiles):
        progress("Simulating annotators", done, len(tiles))
        # Where one answer is missing, the user's own finishes the tile.
        absent = rng.integers(len(team)) if rng.random() < LEFT_FOR_THE_USER else None
        present = [member for place, member in enumerate(team) if place != absent]
        _simulate_tile(session, get_tile(session, tile.id), scene, present, rng)


def _simulate_tile(
    session: Session, tile: Tile, scene: Scene, team: list[tuple[int, Habits]], rng: np.random.Generator
) -> None:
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
