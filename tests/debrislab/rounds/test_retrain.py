import numpy as np
import pytest
from PIL import Image

from consensus.errors import DebrislabError
from db.models.predictions import current_prelabel_id
from db.schema.vocabulary import JobKind, Split, TileState
from debrislab.project.status import project_models, project_status
from debrislab.rounds.model_comparison import compare_models
from debrislab.rounds.training_run import TrainingRun
from imagery.dataset import read_dataset
from tests.jobs import add_job, prelabels_are_missing, run_job, work
from tests.projects import (
    add_imagery,
    add_team,
    box,
    claim,
    make_project,
    paint,
    tiles_of,
    vote,
    write_images,
)
from tests.tiny_models import TINY_STEPS, save_tiny_clipseg
from training.model_card import read_card


def truth(name):
    """Every other tile holds one red square, which a tiny model can learn."""
    number = int(name)
    return box(number % 5 * 4, number % 3 * 8, 16, value=2 * (number % 2))


@pytest.fixture
def project(tmp_path):
    training = {
        "backbone": str(save_tiny_clipseg(tmp_path / "weights")),
        "input_size": 32,
        "steps": 3 * TINY_STEPS,
        "batch_size": 16,
        "validations": 2,
    }
    project = make_project(
        tmp_path / "project",
        tiles=0,
        annotators=1,
        rounds={"tiles": 30, "live_model": False},
        training=training,
    )
    for number in range(120):
        pixels = np.random.default_rng(number).integers(60, 100, (32, 32, 3), dtype=np.uint8)
        pixels[truth(number) > 0, 0] = 240
        Image.fromarray(pixels).save(project.folder / f"imagery/{number}.png")
    add_imagery(project, project.folder / "imagery")
    return project


def label(project, count):
    (user,) = add_team(project, 1)
    masks = {tile.id: truth(tile.name) for tile in tiles_of(project)}
    for tile_id in claim(project, user, "vote", count):
        vote(project, user, tile_id, bool(masks[tile_id].any()))
    for tile_id in claim(project, user, "mask", count):
        paint(project, user, tile_id, masks[tile_id])
    return user


def run(project, kind=JobKind.RETRAIN, **arguments):
    return run_job(project, add_job(project, kind, arguments))


def test_a_round_ends_with_a_model_that_chooses_and_prelabels_the_next(project):
    label(project, 28)
    assert "28 new tiles and 2 carried over" in run(project)
    (model,) = project_models(project)
    assert model.is_current and model.val_dice > 0.5
    dataset = read_dataset(project.folder / model.dataset_folder)
    assert len(dataset.tiles) == 28
    assert model.dataset_hash == read_card(project.folder / model.folder).dataset.content_hash

    waiting = tiles_of(project, TileState.VOTING)
    assert {tile.round_id for tile in waiting} == {2}
    with project.store.read() as session:
        for tile in waiting:
            assert bool(current_prelabel_id(session, tile)) is (tile.split is Split.TRAIN)
    assert np.mean([truth(tile.name).any() for tile in waiting if tile.split is Split.TRAIN]) > 0.7

    # The same labels and seed give the same score, which is not a better one.
    assert "Model 2: not promoted" in run(project)
    assert project_status(project).model.id == 1
    run(project, JobKind.PROMOTE, model_id=2)
    assert project_status(project).model.id == 2
    assert [score.dice for score in compare_models(project, [1, 2]).scores] == [model.val_dice] * 2

    # Tiles that come later get pre-labels too.
    project.change_settings({"rounds": {"tiles": 500}})
    paths = [str(write_images(project.folder / "later", 5))]
    run(project, JobKind.INGEST, paths=paths, options={"event": "later"})
    assert prelabels_are_missing(project) and not work(project)
    assert not prelabels_are_missing(project)


def test_a_stopped_run_resumes_on_its_own_dataset_and_a_rough_model_still_chooses(project):
    project.change_settings({"rounds": {"first_model_min_dice": 1}})
    user = label(project, 20)

    def stop_after_a_validation(step, done, total):
        if TrainingRun(project).history:
            raise KeyboardInterrupt

    with pytest.raises(DebrislabError, match="Cancelled"):
        run_job(project, add_job(project, JobKind.RETRAIN, {}), stop_after_a_validation)
    assert project_status(project).round == 1
    vote(project, user, claim(project, user, "vote")[0], False)

    assert "not promoted" in run(project, resume=True)
    (model,) = project_models(project)
    assert len(read_dataset(project.folder / model.dataset_folder).tiles) == 20
    assert not TrainingRun(project).can_resume and not model.is_current
    fresh = [tile for tile in tiles_of(project, TileState.VOTING) if tile.interest is not None]
    assert np.mean([truth(tile.name).any() for tile in fresh]) > 0.7


def test_a_thorough_run_outlasts_refusals_resumes_as_thorough_and_must_win(project, tmp_path):
    label(project, 20)

    def stop_after_a_validation(step, done, total):
        if TrainingRun(project).history:
            raise KeyboardInterrupt

    with pytest.raises(DebrislabError, match="Cancelled"):
        run_job(project, add_job(project, JobKind.RETRAIN, {"preset": "thorough"}), stop_after_a_validation)
    with pytest.raises(DebrislabError, match="has the preset thorough"):
        run(project, resume=True, preset="quick")
    project.change_settings({"training": {"trained_blocks": 9}})
    with pytest.raises(DebrislabError, match=r"(?s)(?=.*kept for Resume).*\[training\] in debrislab.toml"):
        run(project, resume=True)
    project.change_settings({"training": {"trained_blocks": 1}, "rounds": {"first_model_min_dice": 1}})

    steps = []
    said = run_job(
        project, add_job(project, JobKind.RETRAIN, {"resume": True}), lambda *now: steps.append(now)
    )
    assert next(done for step, done, _ in steps if step == "Training") == 30
    (model,) = project_models(project)
    assert "not promoted" in said and not model.is_current
    card = read_card(project.folder / model.folder)
    assert (card.settings.preset, card.val_dice) == ("thorough", pytest.approx(model.val_dice))
    assert TrainingRun(project).preset is None


def test_a_retrain_that_fails_leaves_the_round_as_it_was(project):
    (user,) = add_team(project, 1)
    for tile_id in claim(project, user, "vote", 10):
        vote(project, user, tile_id, False)
    with pytest.raises(DebrislabError, match="debris"):
        run(project)
    assert project_status(project).round == 1
    assert not TrainingRun(project).can_resume
    assert not [*project.folder.glob("datasets/*"), *project.folder.glob("models/*")]
