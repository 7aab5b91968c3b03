"""A small project that has been through real retrains, with tiny random weights."""

import shutil

from sqlalchemy import update

from db.schema.tables import Model, Tile
from db.schema.vocabulary import JobKind, Split, TileState
from debrislab.project.status import project_models
from debrislab.rounds.training_sets import export_training_set
from imagery.dataset.links import SHARED
from tests.imagery.rasters import north_up, texture, write_raster
from tests.jobs import run
from tests.projects import add_imagery, add_team, answer_tile, box, make_project, tiles_of
from tests.tiny_models import save_tiny_clipseg

SIDE = 32


def trained_project(folder, weights, retrains=2, tiles=40):
    """Rounds of 8 tiles. Six were labelled before each retrain, and two of the first six are val tiles."""
    training = {"backbone": str(save_tiny_clipseg(weights)), "input_size": SIDE, "views": 1}
    training |= {"steps": 2, "validations": 1, "batch_size": 4}
    rounds = {"tiles": 8, "first_model_min_dice": 0, "live_model": False}
    project = make_project(folder, tiles=0, annotators=1, training=training, rounds=rounds)
    pixels = texture(2 * SIDE, tiles // 2 * SIDE, 0)
    add_imagery(project, write_raster(folder / "imagery" / "strip.tif", pixels, north_up(50 / SIDE)), "Ian")
    (project.annotator,) = add_team(project, 1)
    val = [tile.id for tile in tiles_of(project, TileState.VOTING)[4:6]]
    with project.store.write() as session:
        session.execute(update(Tile).values(split=Split.TRAIN))
        session.execute(update(Tile).where(Tile.id.in_(val)).values(split=Split.VAL))
    for _ in range(retrains):
        label_some(project, project.annotator)
        run(project, JobKind.RETRAIN)
    return project


def label_some(project, user, count=6):
    for number, tile in enumerate(tiles_of(project, TileState.VOTING)[:count]):
        answer_tile(project, tile.id, {user: box(tile.id % 16, number, 16, value=number % 3)})


def with_copies(project):
    """Makes its training sets the whole folders that the first release wrote."""
    for model in project_models(project):
        folder = project.folder / model.dataset_folder
        export_training_set(project, model.id, project.folder / "whole")
        shutil.rmtree(folder)
        (project.folder / "whole").rename(folder)
    shutil.rmtree(project.folder / SHARED)
    with project.store.write() as session:
        session.execute(update(Model).values(shares_pictures=False))


def stored_files(project):
    """The size of each file of its models, training sets and maps."""
    paths = (path for top in ("models", "datasets", "maps") for path in (project.folder / top).rglob("*"))
    return {project.stored_path(path): path.stat().st_size for path in paths if path.is_file()}
