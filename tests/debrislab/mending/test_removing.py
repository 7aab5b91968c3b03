"""Removing events, flights and files, while people label and other work goes on."""

import signal
import subprocess
import sys
import threading
import uuid
import zipfile

import pytest

import debrislab
from consensus.errors import DebrislabError
from consensus.runs import to_runs
from db.schema.tables import BeforeTile, Model
from db.schema.vocabulary import JobKind, Role, Split, Stage, TileState
from debrislab import Project
from debrislab.backup.shelf import shelved_backups
from debrislab.backup.writing import write_backup
from debrislab.ingest.imagery_folder import ImageryUpload
from debrislab.labeling import guidelines, submitting
from debrislab.labeling.tasks import claim_tasks, unwanted_tiles
from debrislab.maps.events.layers import layers_folder
from debrislab.maps.events.zones import stored_zones
from debrislab.mending.uploads import delete_uploads, unused_uploads
from debrislab.project.history import list_steps
from debrislab.project.status import project_events, project_flights, project_status
from debrislab.project.work_left import pending_work
from debrislab.rounds.choosing import add_tiles
from debrislab.team.report import team_report
from labeling_app.wording.mending import plan_in_words
from tests.debrislab.rounds.test_training_sets import assert_sets_come_whole
from tests.event_maps import map_event
from tests.jobs import add_job, run
from tests.projects import (
    add_person,
    add_team,
    answer_tile,
    box,
    claim,
    give_model,
    make_project,
    order,
    tiles_of,
    vote,
    vote_on_all,
    write_images,
)

MASK = box(size=20)


def pictures(project):
    with project.store.read() as session:
        before = {
            ("before", one.cell_column, one.cell_row): one.content_hash for one in session.query(BeforeTile)
        }
    return before | {
        tile.name: (tile.content_hash, tile.width, tile.meters_per_pixel, tile.source_hashes)
        for tile in tiles_of(project)
    }


def tile_files(project):
    return {path.stem for path in project.folder.glob("tiles/*/*.png")}


def remove(project, event, progress=False, **which):
    return project.mend(project.plan_removal(event, **which), progress=progress)


def test_an_event_goes_with_every_kind_of_work_after_a_backup_that_holds_it(engine, project, area, tmp_path):
    project.ingest(write_images(tmp_path / "other", 2, size=20), event="Other")
    project.ingest(path := area("a", 3, 2), event="Ain")
    project.ingest(area("old", 3, 2, seed=1), event="Ain", before=True)
    (user,), lead = add_team(project, 1), add_person(project, "Lead", Role.LEAD)
    gold, drafted, *_, kept, _ = tiles_of(project)
    give_model(project, MASK)
    vote_on_all(project, user)
    answer_tile(project, gold.id, {user: MASK})
    for action in ("consensus", "gold"):
        assert order(project, lead, gold.id, action) is None
    guidelines.add_example(project, gold.id, "A pile")
    submitting.save_draft(
        project, lead, drafted.id, submitting.NewDraft(stage="correction", runs=to_runs(MASK), version=0)
    )
    with project.store.write() as session:
        session.get(Model, 1).imported = session.get(Model, 1).deleted = True

    plan = project.plan_removal("ain")
    assert plan_in_words(plan)[:2] == [
        "This removes event Ain: 6 tiles, 6 before tiles, cut from 2 files.",
        "People have worked on 6 tiles: 6 votes, 1 mask, 1 decision, 1 draft, 1 gold tile, 1 example.",
    ]
    done = project.mend(plan)
    assert done.removed == 12 and list(project.flights()["event"]) == ["Other"] and path.exists()
    assert tile_files(project) == {tile.content_hash for tile in tiles_of(project)} and kept.name in set(
        project.annotations()["tile"]
    )
    assert project_status(project).count() == 2 and not debrislab.check(project).problems
    assert team_report(project) and not guidelines.example_tiles(project)
    with Project.restore(project.folder / done.backup, tmp_path / "restored") as restored:
        assert len(restored.annotations()) == 9 and not debrislab.check(restored).problems
    with pytest.raises(DebrislabError, match=f"no undo.*{done.backup}"):
        project.undo(done.steps[0])
    assert project.ingest(path, event="Ian", tile_meters=75).added == 2


def test_the_shelf_keeps_that_backup_and_none_is_written_without_labels(project, area):
    project.ingest(area("a", 1, 1), event="Ian")
    assert remove(project, "Ian").backup is None and not shelved_backups(project.folder)
    project.ingest(area("a", 1, 1), event="Ian")
    vote_on_all(project, add_team(project, 1)[0])
    backup = project.folder / remove(project, "Ian").backup
    for _ in range(4):
        run(project, JobKind.BACKUP)
    assert len(shelved := shelved_backups(project.folder)) == 4 and backup in [one.path for one in shelved]


@pytest.mark.parametrize("before", [False, True])
def test_without_a_file_the_cells_are_as_if_it_had_never_come(project, area, tmp_path, before):
    """It is the finest, lies over part of one file, completes a cell of another, and has cells of its own."""
    staying = [area("under", 3.7, 3), area("beside", 2.3, 2, 0, 4, seed=1)]
    wrong = area("wrong", 3, 4.5, 2.3, 1.5, seed=2, meters=1.25)
    project.ingest([*staying, wrong], event="Ian", one_flight=True, before=before)
    split_before = {tile.name: tile.split for tile in tiles_of(project)}
    done = remove(project, "Ian", file="wrong.tif")
    with Project(make_project(tmp_path / "right", tiles=0).folder) as right:
        right.ingest(staying, event="Ian", before=before)
        assert pictures(project) == pictures(right) and tile_files(project) == tile_files(right)
    assert (
        done.recut == 4
        and done.removed
        and sorted(project.files()["file"].str[-9:]) == ["eside.tif", "under.tif"]
    )
    assert {tile.name: tile.split for tile in tiles_of(project)}.items() <= split_before.items()
    assert project.ingest(wrong, event="Ian", one_flight=True, before=before).tiles["improved"] == 4


def test_labels_stay_only_where_the_picture_does(project, area):
    project.ingest(
        [area("a", 2.5, 1), area("b", 2.5, 1, 2.5, seed=1), area("c", 2, 1, 5, seed=2)], event="Ian"
    )
    (user,) = add_team(project, 1)
    vote_on_all(project, user)
    names = [tile.name for tile in tiles_of(project)]
    remove(project, "Ian", file=["b.tif"])
    assert [tile.name for tile in tiles_of(project)] == [*names[:3], *names[5:]]
    assert sorted(project.annotations()["tile"]) == [*names[:2], *names[5:]] and claim(
        project, user, "vote", 9
    )

    project.ingest([area("d", 2, 1, 0, 2), area("same", 2, 1, 0, 2, compress="lzw")], event="Ian")
    vote_on_all(project, user)
    winner = project.files().set_index("sha256")["file"][tiles_of(project)[0].source_hashes[0]]
    assert remove(project, "Ian", file=winner).unchanged == 2 and len(project.annotations()) == 7


def test_a_neighbour_that_has_moved_is_named_and_completes_its_cells_later(project, area, tmp_path):
    project.ingest(
        [under := area("under", 2, 1), area("over", 1, 1, meters=1.25)], event="Ian", one_flight=True
    )
    moved = under.rename(tmp_path / "moved.tif")
    assert project.plan_removal("Ian", file="over.tif").unreadable == ["under.tif"]
    remove(project, "Ian", file="over.tif")
    assert len(tiles_of(project)) == 1 and project.ingest(moved, event="Ian").added == 1


def test_files_are_named_unmistakably_and_the_last_takes_its_flight_and_event(project, tmp_path):
    for seed, day in enumerate(("monday", "tuesday")):
        project.ingest(write_images(tmp_path / day, 1, seed=seed), event="Ian")
    for name, message in (("t00.png", "2 files are called"), ("00.png", "No file"), ("a\0", "No file")):
        with pytest.raises(DebrislabError, match=message):
            project.plan_removal("Ian", file=name)
    remove(project, "Ian", file="monday/t00.png")
    assert project.plan_removal("Ian", file=project.files()["sha256"][0][:12]).flight is None
    remove(project, "Ian", file=tmp_path / "tuesday" / "t00.png")
    assert not project_events(project)


def test_a_flight_goes_alone_and_old_steps_are_undone_on_what_is_left(project, area):
    project.change_settings({"rounds": {"tiles": 1}})
    project.ingest(area("a", 2, 2), event="Ian")
    project.ingest(area("b", 2, 2, seed=1), event="Ian", flight="later")
    step = add_tiles(project, [tile.id for tile in tiles_of(project)]).step_id
    (renamed,) = project.rename_event("Ian", "second", flight="later").steps
    remove(project, "Ian", flight="second")
    project.undo(step)
    assert len(tiles_of(project)) == 4 and len(tiles_of(project, TileState.VOTING)) == 1
    with pytest.raises(DebrislabError, match="removed since"):
        project.undo(renamed)


def test_it_is_refused_once_its_counts_have_changed_or_beside_a_job(project, area):
    project.ingest(area("a", 2, 1), event="Ian")
    shown = project.plan_removal("Ian")
    vote_on_all(project, add_team(project, 1)[0])
    with pytest.raises(DebrislabError, match="has changed since"):
        project.mend(shown)
    add_job(project, JobKind.RETRAIN, {})
    with pytest.raises(DebrislabError, match=r"running already \(retrain\)"):
        remove(project, "Ian")
    assert len(project.annotations()) == 2 and not shelved_backups(project.folder)


def test_answers_given_meanwhile_or_sent_afterwards_count_if_their_tiles_come_back(engine, project, area):
    project.ingest(path := area("a", 3, 1), event="Ain")
    (user,) = add_team(project, 1)
    during, painted, unsent = claim_tasks(project, user, Stage.VOTE, 3)
    answered = []

    def label_meanwhile(step, *_):
        if step == "Removing tiles" and not answered:
            answered.append(vote(project, user, during.tile.id, False))
            answer_tile(project, painted.tile.id, {user: MASK})

    remove(project, "Ain", progress=label_meanwhile)
    late = submitting.Vote(
        id=uuid.uuid4().hex, kind="vote", tile=unsent.tile.id, ticket=unsent.ticket, positive=True
    )
    submitting.submit(project, user, [late])
    assert unwanted_tiles(project, user, Stage.VOTE, [unsent.tile.id]) == [unsent.tile.id]
    assert not pending_work(project, project_status(project)).answers_without_tile
    project.ingest(path, event="Ian")
    assert sorted(project.annotations()[["stage", "positive"]].values.tolist()) == [
        ["mask", True],
        ["vote", False],
        ["vote", True],
    ]


def test_a_mask_from_a_pre_label_never_lands_on_a_test_tile(project, area):
    project.ingest(path := area("a", 1, 1), event="Ian")
    (user,) = add_team(project, 1)
    vote_on_all(project, user)
    give_model(project, MASK)
    (task,) = claim_tasks(project, user, Stage.MASK, 1)
    with project.store.write() as session:
        session.get(Model, 1).deleted, session.get(Model, 1).is_current = True, False
    remove(project, "Ian")
    project.ingest(path, event="Ian", split="test")
    sent = submitting.Painting(
        id=uuid.uuid4().hex, kind="mask", tile=task.tile.id, ticket=task.ticket, runs=to_runs(MASK)
    )
    submitting.submit(project, user, [sent])
    assert task.prelabel and project.annotations().empty and tiles_of(project)[0].split is Split.TEST


def test_it_stops_short_of_a_decision_that_no_backup_holds(project, area):
    project.ingest(area("a", 1, 1), event="Ian")
    lead, (tile,) = add_person(project, "Lead", Role.LEAD), tiles_of(project)
    with pytest.raises(DebrislabError, match="decided or imported"):
        remove(
            project,
            "Ian",
            progress=lambda step, *_: step == "Removing tiles" and order(project, lead, tile.id, "exclude"),
        )
    assert tiles_of(project, TileState.EXCLUDED)


KILLED = """import os, sys, debrislab
project = debrislab.Project(sys.argv[1])
plan = project.plan_removal("Ian")
project.mend(plan, progress=lambda step, done, total: done and os.kill(os.getpid(), 9))"""


def test_after_a_kill_it_is_finished_by_asking_again_or_reversed_by_ingesting(project, area):
    project.ingest(path := area("a", 20, 14, meters=3.125), event="Ian")
    whole = pictures(project)
    assert subprocess.run([sys.executable, "-c", KILLED, project.folder]).returncode == -signal.SIGKILL
    assert len(tiles_of(project)) == 30 and not debrislab.check(project).problems
    assert project.plan_removal("Ian").tiles == 30 and not list_steps(project)[0].details["finished"]
    assert project.ingest(path, event="Ian").added == 250 and pictures(project) == whole
    remove(project, "Ian")
    assert not tile_files(project) and not project_events(project)


def test_a_backup_in_progress_gets_every_tile(project, area, tmp_path):
    project.ingest(area("a", 3, 1), event="Ian")
    copying, removal_waits, written = threading.Event(), threading.Event(), []

    def pause(step, *_):
        if step == "Copying files":
            copying.set()
            assert removal_waits.wait(60)

    def back_up():
        written.append(write_backup(project.folder, project.store, tmp_path / "b.zip", pause))

    def begin_backup(step, *_):
        if step == "Removing tiles" and not copying.is_set():
            backup.start()
            assert copying.wait(60)
        elif step.startswith("Waiting"):
            removal_waits.set()

    backup = threading.Thread(target=back_up)
    remove(project, "Ian", progress=begin_backup)
    assert not tile_files(project) and removal_waits.is_set()
    backup.join()
    assert (
        not written[0].unread
        and sum(name.startswith("tiles/") for name in zipfile.ZipFile(written[0].path).namelist()) == 3
    )


def test_training_sets_stay_whole_and_no_later_event_gets_its_maps_or_zones(trained, area, tmp_path):
    project, made = Project(trained.folder), map_event(trained, model_id=1)
    (event,), (flight,) = project_events(project), project_flights(project)
    layers_folder(project, event.id).mkdir(parents=True)
    (layers_folder(project, event.id) / "wards.geojson").write_text("{}")
    plan = project.plan_removal("Ian")
    assert (plan.maps, plan.zones, plan.trained_tiles) == (1, "wards.geojson", 12)
    project.mend(plan)
    assert len(tile_files(project)) == 12 and not made.is_begun and not stored_zones(project, event.id).files
    assert_sets_come_whole(project, tmp_path / "sets")
    assert not debrislab.check(project).problems
    project.ingest(area("old", 1, 1, 0, 9), event="Ian")
    assert project_events(project)[0].id != event.id and project_flights(project)[0].id != flight.id


def test_an_uploaded_archive_is_in_use_while_any_of_its_files_is(project, area):
    archive = ImageryUpload.open_or_begin(project, 1).folder / "flight.zip"
    with zipfile.ZipFile(archive, "w") as packed:
        for seed, name in enumerate("ab"):
            packed.write(area(name, 1.7, 1, 1.7 * seed, seed=seed), f"day/{name}.tif")
    project.ingest(archive, event="Ian")
    assert remove(project, "Ian", file="b.tif").recut == 1 and not unused_uploads(project)
    remove(project, "Ian", file="day/a.tif")
    assert unused_uploads(project) == [archive]


def test_only_uploads_that_no_event_was_cut_from_are_deleted(project, area):
    folder = ImageryUpload.open_or_begin(project, 1).folder
    good, bad = (area(name, 1, 1, seed=len(name)).rename(folder / f"{name}.tif") for name in ("good", "bad"))
    for name in ("good.tif.aux.xml", "bad.tfw"):
        (folder / name).write_text("<PAMDataset/>")
    shown = unused_uploads(project)
    project.ingest(good, event="Ian")
    with pytest.raises(DebrislabError, match="Nothing was deleted"):
        delete_uploads(project, shown)
    assert unused_uploads(project) == [folder / "bad.tfw", bad]
    remove(project, "Ian")
    delete_uploads(project, unused_uploads(project))
    assert not folder.exists()
