"""Work handed out after a backup was made is sent to the project restored from it."""

import uuid

import pytest
from sqlalchemy import select

from consensus.errors import Forbidden, NotFound
from consensus.runs import to_runs
from db.schema.tables import Annotation, Assignment
from db.schema.vocabulary import GoldUse, Role, Stage, TileState
from db.statistics.overlaps import painted_tiles
from db.tiles.splits import given_prelabels
from debrislab.backup.restoring import restore_backup
from debrislab.backup.writing import write_backup
from debrislab.labeling.submitting import NewDraft, Painting, Vote, save_draft, submit
from debrislab.labeling.tasks import claim_tasks
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_status
from debrislab.transfer.exporting import export_labels
from labeling_app.wording.next_steps import next_steps
from tests.projects import (
    add_imagery,
    add_person,
    add_team,
    answer_tile,
    box,
    give_model,
    make_project,
    order,
    stored_masks,
    tiles_of,
    write_images,
)


def restored_now(project):
    """What a backup made at this moment gives back."""
    file, folder = project.folder.with_name("backup.zip"), project.folder.with_name("restored")
    write_backup(project.folder, project.store, file)
    restore_backup(file, folder)
    return OpenProject(folder)


def letter(task, **changes):
    fields = {"id": uuid.uuid4().hex, "tile": task.tile.id, "ticket": task.ticket, **changes}
    if task.stage is Stage.VOTE:
        return Vote(kind="vote", positive=True, **fields)
    return Painting(kind="mask", **{"runs": to_runs(box()), **fields})


def rows(project, table):
    with project.store.read() as session:
        return session.scalars(select(table)).all()


def test_answers_and_drafts_are_taken_though_their_assignments_are_gone(tmp_path):
    project = make_project(tmp_path / "project", tiles=1, annotators=1)
    (user,) = add_team(project, 1)
    give_model(project, box(5, 5))
    restored = restored_now(project)
    vote = letter(claim_tasks(project, user, Stage.VOTE, 1)[0])
    submit(project, user, [vote])
    (task,) = claim_tasks(project, user, Stage.MASK, 1)

    with pytest.raises(Forbidden):
        submit(restored, user, [letter(task, ticket=None)])
    assert save_draft(
        restored, user, 1, NewDraft(stage="mask", runs=[1, 1024], version=0, ticket=task.ticket)
    )
    submit(restored, user, [vote, letter(task), vote])
    assert [answer.prelabel_id for answer in rows(restored, Annotation)] == [None, task.prelabel[0]]
    assert tiles_of(restored, TileState.COMPLETE) and (stored_masks(restored, 1)[user.name] == box()).all()


@pytest.mark.parametrize("claims_again", [False, True])
def test_a_mask_begun_from_a_prelabel_that_the_backup_lacks_is_not_the_blank_one(tmp_path, claims_again):
    project = make_project(tmp_path / "project", tiles=1, annotators=1)
    user, other = add_team(project, 2)
    answer_tile(project, 1, {user: True})
    restored = restored_now(project)
    give_model(project, box(5, 5))
    (task,) = claim_tasks(project, user, Stage.MASK, 1)
    if claims_again:
        assert not claim_tasks(restored, user, Stage.MASK, 1)[0].prelabel
    submit(restored, user, [letter(task)])
    answer_tile(restored, 1, {other: box()})
    with restored.store.read() as session:
        assert [tile.had_prelabel for tile in painted_tiles(session)] == [[True, False]]
        assert given_prelabels(session, 1) == {1}
    export_labels(restored, tmp_path / "out")
    assert "2 masks, 1 (50.0%) began" in (tmp_path / "out/README.md").read_text(encoding="utf-8")


def test_a_ticket_is_good_only_for_its_person_tile_stage_and_project(tmp_path):
    project, twin = (make_project(tmp_path / name, tiles=2) for name in ("project", "twin"))
    (user, other), _ = add_team(project, 2), add_team(twin, 2)
    (task,) = claim_tasks(project, user, Stage.VOTE, 1)
    (unseen,) = (tile for tile in tiles_of(project) if tile.id != task.tile.id)
    as_mask = {"id": "0" * 32, "kind": "mask", "tile": task.tile.id, "runs": [1, 1024]}
    for where, who, answer in [
        (project, other, letter(task)),
        (twin, user, letter(task)),
        (
            project,
            user,
            letter(task, ticket=task.ticket.replace(task.tile.content_hash, unseen.content_hash)),
        ),
        (project, user, Painting(**as_mask, ticket=task.ticket)),
        (project, user, Painting(**as_mask, ticket=task.ticket.replace("vote", "mask"))),
    ]:
        with pytest.raises(Forbidden):
            submit(where, who, [answer])
    submit(project, user, [letter(task, tile=unseen.id)])
    assert [answer.tile_id for answer in rows(project, Annotation)] == [task.tile.id]
    assert len(rows(project, Assignment)) == 1


def test_a_gold_answer_still_counts_for_nothing(tmp_path):
    project = make_project(tmp_path / "project", tiles=1, annotators=1)
    (first, newcomer), lead = add_team(project, 2), add_person(project, "Lead", Role.LEAD)
    answer_tile(project, 1, {first: box(9, 9)})
    assert order(project, lead, 1, "consensus") is order(project, lead, 1, "gold") is None
    restored = restored_now(project)
    submit(restored, newcomer, [letter(claim_tasks(project, newcomer, Stage.MASK, 1)[0])])
    assert [one.gold for one in rows(restored, Assignment) if one.user_id == newcomer.id] == [
        GoldUse.PRACTICE
    ]
    assert list(stored_masks(restored, 1)) == [first.name]


def test_answers_on_imagery_that_the_backup_lacks_wait_for_it_and_land_on_no_other_tile(tmp_path):
    project = make_project(tmp_path / "project", tiles=0)
    user, voter = add_team(project, 2)
    restored = restored_now(project)
    add_imagery(project, later := write_images(tmp_path / "later", 1))
    answer_tile(project, 1, {voter: True})
    (task,) = claim_tasks(project, user, Stage.MASK, 1)

    add_imagery(restored, write_images(tmp_path / "other", 1, seed=1), "other")
    with pytest.raises(NotFound, match="Submit it"):
        save_draft(restored, user, 1, NewDraft(stage="mask", runs=[1, 1024], version=0, ticket=task.ticket))
    revision = letter(task, runs=to_runs(box(3, 3)))
    submit(restored, user, [letter(task), letter(task, runs=[1, 5]), revision, revision])
    assert not rows(restored, Annotation)
    assert "3 answers" in next_steps(restored, project_status(restored))[0].advice

    add_imagery(restored, later)
    (back,) = (tile for tile in tiles_of(restored) if tile.content_hash == task.tile.content_hash)
    assert [answer.tile_id for answer in rows(restored, Annotation)] == [back.id] * 2
    assert (stored_masks(restored, back.id)[user.name] == box(3, 3)).all()
    assert "answers on it" not in next_steps(restored, project_status(restored))[0].advice
