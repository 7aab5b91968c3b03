import gzip
import json
import zipfile

import numpy as np
import pytest
from sqlalchemy import update

from consensus.errors import Forbidden
from db.schema.tables import Tile
from db.schema.vocabulary import JobKind, Role, Split
from debrislab import Project
from debrislab.labeling.click_grids import files
from debrislab.labeling.click_grids.files import grid_path
from debrislab.labeling.click_grids.offering import NoGrid, grid_for
from debrislab.worker.chores import next_chore
from debrislab.worker.state import WorkerState, retry_chores
from imagery.images import Picture
from labeling_app.wording.smart_click import NO_GRID
from tests.jobs import add_job, work
from tests.projects import (
    add_imagery,
    add_person,
    box,
    claim,
    give_model,
    make_project,
    tile_now,
    tiles_of,
    vote_on_all,
    write_images,
)
from tests.tiny_models import save_tiny_clipseg
from training.click_grid import click_grid


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return str(save_tiny_clipseg(tmp_path_factory.mktemp("weights")))


@pytest.fixture
def project(tmp_path, weights, monkeypatch):
    """Tiles 1 and 2 are to be painted, and 3 and 4 not."""
    monkeypatch.setenv("DEBRISLAB_WORKER", "on")
    project = make_project(tmp_path / "p", annotators=1, training={"backbone": weights, "input_size": 32})
    project.user, project.lead = add_person(project, "Ana"), add_person(project, "Lea", Role.LEAD)
    vote_on_all(project, project.user, lambda tile: tile <= 2)
    return project


def grids(project):
    paths = {tile.id: grid_path(project, tile.content_hash) for tile in tiles_of(project)}
    return {
        tile: json.loads(gzip.decompress(path.read_bytes())) for tile, path in paths.items() if path.exists()
    }


def test_the_queue_gets_grids_that_tell_of_neither_model_nor_split(project):
    assert not work(project) and next_chore(project, WorkerState()) is None
    before = grids(project)
    assert set(before) == {1, 2} and sum(before[1]["runs"][1::2]) == 32 * 32
    assert len(before[1]["features"]) == max(before[1]["runs"][::2]) + 1

    files.delete_grids_but(project, [])
    give_model(project, box())
    with project.store.write() as session:
        session.execute(update(Tile).where(Tile.id == 1).values(split=Split.VAL))
    assert not grids(project) and not work(project) and grids(project) == before


def test_gold_and_any_tile_that_someone_opens_get_one_too(project):
    with project.store.write() as session:
        session.execute(update(Tile).where(Tile.id == 4).values(gold=True, settled=True, positive=True))
    with pytest.raises(Forbidden):
        grid_for(project, project.user, 3)
    assert grid_for(project, project.lead, 3) is NoGrid.COMING
    files.ask_for_grid(project, 99)
    assert not work(project) and set(grids(project)) == {1, 2, 3, 4}
    assert set(grid_for(project, project.lead, 3).parent.glob("*")) == {
        grid_path(project, tile.content_hash) for tile in tiles_of(project)
    }


def test_grids_are_in_no_backup_and_go_with_their_tiles(project, tmp_path):
    add_imagery(project, write_images(tmp_path / "other", 1, seed=1), "Other")
    files.ask_for_grid(project, 5)
    assert not work(project) and set(grids(project)) == {1, 2, 5}
    kept = grid_path(project, tile_now(project, 5).content_hash)
    with Project(project.folder) as opened:
        backup = opened.mend(opened.plan_removal("storm"), progress=False).backup
    assert list(kept.parent.iterdir()) == [kept]
    with zipfile.ZipFile(project.folder / backup) as archive:
        assert not [name for name in archive.namelist() if "grid" in name]


def test_a_tile_without_one_says_why(project, monkeypatch, tmp_path):
    (tile,) = claim(project, project.user, "mask")
    project.tile_path(tile_now(project, tile).content_hash).write_bytes(b"")
    assert "can't be read" in str(work(project)) and len(grids(project)) == 1
    assert grid_for(project, project.user, tile) is NoGrid.FAILED
    retry_chores(project)
    add_job(project, JobKind.RETRAIN, {})
    assert grid_for(project, project.user, tile) is NoGrid.BEHIND_A_JOB
    project.change_settings({"training": {"backbone": str(tmp_path / "not-here")}})
    assert grid_for(project, project.user, tile) is NoGrid.NO_WEIGHTS
    monkeypatch.setenv("DEBRISLAB_WORKER", "off")
    assert grid_for(project, project.user, tile) is NoGrid.SWITCHED_OFF
    assert set(NO_GRID) == set(NoGrid)


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (40, 40), (600, 530)])
@pytest.mark.parametrize("shown", [0, 0.5, 1])
def test_any_picture_is_cut_whole(shape, shown):
    rng = np.random.default_rng(0)
    valid = np.indices(shape)[1] < shown * shape[1]
    picture = Picture(rng.integers(0, 256, (*shape, 3), np.uint8), valid)
    with np.errstate(invalid="raise", divide="raise"):
        grid = click_grid(picture, rng.normal(size=(2, 17, 8)).astype(np.float32))
    assert grid.labels.shape == shape and np.unique(grid.labels).tolist() == list(range(len(grid.features)))
    assert np.bincount(grid.labels.ravel()).max() <= max(1, grid.labels.size / 20)
