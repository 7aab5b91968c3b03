"""The live model, on tiny random weights: debris is a red square, which any features can tell."""

import shutil

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import select, update
from typer.testing import CliRunner

from consensus.errors import DebrislabError
from consensus.scores import confusion, dice
from db.schema.tables import Annotation, Model, Prelabel, Tile
from db.schema.vocabulary import JobKind, Role, Split, Stage, TileState
from debrislab import load_model
from debrislab.backup.checking import check_project
from debrislab.labeling.blank_starts import WhyBlank
from debrislab.labeling.tasks import claim_tasks, reopen_task
from debrislab.project.status import project_models, project_status
from debrislab.project.tile_users import using_tiles
from debrislab.rounds.held_out_scores import scores_on_test
from debrislab.rounds.live import attempts
from debrislab.rounds.live.judging import judge_against
from debrislab.rounds.model_deletion import plan_deletion
from labeling_app.cli.main import app
from tests.event_maps import map_event
from tests.imagery.rasters import north_up, texture, write_raster
from tests.jobs import run, work
from tests.projects import (
    add_imagery,
    add_person,
    add_team,
    answer_tile,
    box,
    make_project,
    order,
    paint,
    tiles_of,
)
from tests.tiny_models import save_tiny_clipseg, save_tiny_dinov2
from training.model_card import read_card


def truth(tile):
    number = int(tile.name)
    return box(number % 5 * 4, number % 3 * 8, 16, value=2 * (number % 2))


@pytest.fixture
def project(tmp_path, request):
    """Tiles 0 to 39 are for training, 40 to 43 are val, and 44 to 49 test. The odd ones hold debris."""
    save = getattr(request, "param", save_tiny_dinov2)
    training = {"backbone": str(save(tmp_path / "weights")), "input_size": 32, "steps": 1, "batch_size": 2}
    project = make_project(tmp_path / "project", tiles=0, annotators=1, training=training)
    for number in range(50):
        pixels = np.random.default_rng(number).integers(60, 100, (32, 32, 3), dtype=np.uint8)
        pixels[truth(Tile(name=number)) > 0, 0] = 240
        Image.fromarray(pixels).save(project.folder / f"imagery/{number}.png")
    add_imagery(project, project.folder / "imagery")
    with project.store.write() as session:
        parts = {Split.TRAIN: range(40), Split.VAL: range(40, 44), Split.TEST: range(44, 50)}
        for split, numbers in parts.items():
            session.execute(update(Tile).where(Tile.name.in_(map(str, numbers))).values(split=split))
    project.tile = {int(tile.name): tile for tile in tiles_of(project)}
    project.painter, project.other = add_team(project, 2)
    return project


def finish(project, numbers, label=truth):
    for tile in map(project.tile.get, numbers):
        answer_tile(project, tile.id, {project.painter: label(tile) if label(tile).any() else False})
    assert not work(project)


def live_of(project):
    return next((model for model in project_models(project) if model.live), None)


def hand_out(project, number, user=None):
    answer_tile(project, project.tile[number].id, {project.painter: True})
    tasks = claim_tasks(project, user or project.other, Stage.MASK, 8)
    return next(task for task in tasks if task.tile.name == str(number))


@pytest.mark.parametrize("project", [save_tiny_dinov2, save_tiny_clipseg], indirect=True)
def test_prelabels_start_at_the_fifth_positive_and_a_mask_keeps_what_it_started_from(project):
    finish(project, range(9))
    assert not project_models(project) and "and has 4" in attempts.last_attempt(project).verdict
    assert hand_out(project, 31).why_blank is WhyBlank.NO_MODEL

    finish(project, [9])
    first, task = live_of(project), hand_out(project, 33)
    assert dice(confusion(truth(task.tile), task.prelabel[1])) > 0.8 and task.why_blank is None
    assert (
        reopen_task(project, project.other, project.tile[31].id, Stage.MASK).why_blank is WhyBlank.NOT_READY
    )
    for number in (41, 45):
        scoring = hand_out(project, number)
        assert (scoring.prelabel, scoring.why_blank) == (None, WhyBlank.SCORING)
    predicted = load_model(project.folder / first.folder).predict(project.picture(task.tile).pixels)
    assert (predicted == task.prelabel[1]).all()

    finish(project, [10])
    assert live_of(project).id == first.id  # One more clear tile is not worth a refit.
    finish(project, [11])
    finish(project, [13])
    (last,) = project_models(project)
    assert last.id == first.id + 2 and [*project.folder.glob("models/*")] == [project.folder / last.folder]
    again = reopen_task(project, project.other, task.tile.id, Stage.MASK)
    assert again.prelabel[0] == task.prelabel[0] and (again.prelabel[1] == predicted).all()
    paint(project, project.other, task.tile.id, predicted)
    with project.store.read() as session:
        assert session.scalars(select(Prelabel.model_id).join(Annotation)).all() == [first.id]
        old = session.scalars(select(Prelabel.id).join(Model).where(Model.deleted))
        assert old.all() == [task.prelabel[0]]
    assert not check_project(project.folder).problems
    with pytest.raises(DebrislabError, match="is the live model"):
        plan_deletion(project, [last.id])


def test_one_painter_still_starts_blank_and_is_told_why(project):
    finish(project, range(10))
    project.change_settings({"labeling": {"annotators_per_tile": 2}})
    tasks = [hand_out(project, 33, user) for user in (project.painter, project.other)]
    assert {task.why_blank for task in tasks} == {None, WhyBlank.BLANK_PAINTER}
    assert [bool(task.prelabel) for task in tasks] == [not task.why_blank for task in tasks]


def test_it_follows_exclusion_undo_a_lost_folder_and_its_switch(project):
    finish(project, range(10))
    lead = add_person(project, "Second lead", Role.LEAD)
    order(project, lead, project.tile[9].id, "exclude")
    with using_tiles(project.folder):  # As a backup does.
        assert not work(project) and not live_of(project) and any(project.folder.glob("models/*"))
    assert hand_out(project, 33).prelabel is None
    order(project, lead, project.tile[9].id, "undo")
    assert not work(project) and len([*project.folder.glob("models/*")]) == 1
    shutil.rmtree(project.folder / live_of(project).folder)
    assert not work(project) and read_card(project.folder / live_of(project).folder).head == "ridge"
    for is_on in (False, True):
        project.change_settings({"rounds": {"live_model": is_on}})
        assert not work(project) and len([*project.folder.glob("models/*")]) == is_on == bool(
            live_of(project)
        )


def test_labels_that_teach_nothing_give_no_prelabels(project):
    finish(project, range(0, 20, 2), lambda tile: box(int(tile.name), 28 - int(tile.name), 3))
    assert not live_of(project) and "needs more than 0.2" in attempts.last_attempt(project).verdict


def test_ridges_make_maps_whose_reports_name_their_scores_and_one_that_has_is_kept(tmp_path):
    training = {"backbone": str(save_tiny_dinov2(tmp_path / "weights")), "input_size": 32}
    training |= {"steps": 1, "batch_size": 2, "learning_rate": 1e-9}
    project = make_project(tmp_path / "project", tiles=0, annotators=1, training=training)
    pixels, square = texture(32, 26 * 32, 0) // 8 + 60, box(8, 8, 16, value=2)
    pixels[0, np.tile(np.hstack([square, 0 * square]), 13) > 0] = 240
    add_imagery(project, write_raster(project.folder / "imagery/strip.tif", pixels, north_up(50 / 32)))
    tiles, (painter,) = sorted(tiles_of(project), key=lambda tile: tile.cell_column), add_team(project, 1)
    with project.store.write() as session:
        for number, tile in enumerate(tiles):
            session.get(Tile, tile.id).split = Split.TRAIN if number < 22 else Split.TEST

    def label_up_to(end, start=0):
        for number in range(start, end):
            answer_tile(project, tiles[number].id, {painter: False if number % 2 else square})
        assert not work(project)

    def scores_of_map(model):
        made = map_event(project, model_id=model.id)
        assert made.summary()["debris_m2"] == pytest.approx(13 * 25**2, rel=0.25)
        return made.summary()["model"]["scores"], (made.folder / "report.html").read_text()

    def status():
        return " ".join(CliRunner().invoke(app, ["status", str(project.folder)]).stdout.split())

    label_up_to(20)
    scores, report = scores_of_map(live_of(project))
    assert (scores["split"], scores["tiles"]) == ("cross-validation", 20) and scores["dice_debris"] > 0.7
    assert scores["intervals"]["dice_debris"][0] < scores["dice_debris"] and "are cross-validated" in report
    assert "Model 1 pre-labels now. A live model of 20 tiles." in status()
    label_up_to(24, start=20)
    assert [(model.id, model.live) for model in project_models(project)] == [(2, True), (1, False)]
    assert not check_project(project.folder).problems

    assert "The ridge was kept" in run(project, JobKind.RETRAIN)
    scores, report = scores_of_map(project_models(project)[0])
    assert (scores["split"], scores["tiles"], scores["intervals"]["dice_debris"]) == ("test", 2, None)
    assert "2 test tiles" in report and "too few places" in report
    assert f"Dice {scores['dice_debris']:.2f} on 2 test tiles" in status()


@pytest.mark.parametrize("project", [save_tiny_clipseg], indirect=True)
def test_a_retrain_keeps_the_better_head_and_a_live_model_must_beat_it_on_new_tiles(project):
    finish(project, [*range(10), *range(40, 50)])
    project.change_settings({"training": {"learning_rate": 1e-9}})  # The decoder learns nothing.

    def cancel_in_a_fold(step, done, total):
        if step.endswith("fold 2 of 3"):
            raise KeyboardInterrupt

    with pytest.raises(DebrislabError, match="kept for Resume"):
        run(project, JobKind.RETRAIN, cancel_in_a_fold)
    assert project_models(project)[0].live and project_status(project).round == 1
    said = run(project, JobKind.RETRAIN, resume=True)
    (ridge,) = project_models(project)
    card = read_card(project.folder / ridge.folder)
    assert ridge.is_current and card.head == "ridge" and "its cross-validated Dice" in said
    assert (card.weighing.tiles, card.weighing.positives, card.dataset.train_tiles) == (14, 7, 10)
    assert card.weighing.ridge_dice > max(0.6, card.weighing.decoder_dice)
    assert card.val_dice == pytest.approx(ridge.val_dice)

    score, model = scores_on_test(project, [ridge.id])[ridge.id], load_model(project.folder / ridge.folder)
    tests = [tile for tile in tiles_of(project, TileState.COMPLETE) if int(tile.name) >= 44]
    counts = sum(confusion(truth(tile), model.predict(project.picture(tile).pixels)) for tile in tests)
    assert (score.tiles, score.positives, score.dice) == (6, 3, dice(counts)) and str(score) in said
    assert score.interval is None and said.index("too few places") < said.index("promoted")

    finish(project, range(10, 18))
    assert (
        not live_of(project)
        and "model 2 has not learnt from, and has 4" in attempts.last_attempt(project).verdict
    )

    project.change_settings({"rounds": {"live_model": False}})
    assert "not promoted" in run(project, JobKind.RETRAIN)
    assert read_card(project.folder / project_models(project)[0].folder).head == "decoder"
    run(project, JobKind.PROMOTE, model_id=3)
    project.change_settings({"rounds": {"live_model": True}})
    finish(project, range(18, 28))
    assert live_of(project) and [model.id for model in project_models(project) if model.is_current] == [3]
    task = hand_out(project, 33)
    assert dice(confusion(truth(task.tile), task.prelabel[1])) > 0.8
    run(project, JobKind.PROMOTE, model_id=3)  # A lead's choice holds until there are new labels.
    assert not work(project) and not live_of(project)


@pytest.mark.parametrize(
    ("hits", "leads", "wins"),
    [
        ([9] * 5, False, True),
        ([3] * 5, True, False),
        ([9, 9, 9, 1, 1], False, False),
        ([9, 9, 9, 1, 1], True, True),
    ],
)
def test_to_take_over_it_must_win_clearly(hits, leads, wins):
    def counts(found):
        return np.array([[[90, 0, 0], [10 - own, own, 0], [0, 0, 0]] for own in found])

    assert judge_against(counts(hits), counts([5] * 5), range(5), 1, leads=leads).promote is wins
