"""No answer or draft replaces work of the same person that its view did not hold."""

import uuid

import numpy as np
import pytest
from PIL import Image

from consensus.runs import to_runs
from db.schema.vocabulary import Stage, TileState
from debrislab.labeling.revisions import LONGEST_LINE, Conflict
from debrislab.labeling.submitting import NewDraft, Painting, Vote, save_draft, submit
from debrislab.labeling.tasks import reopen_task
from debrislab.project.history import list_steps, undo_step
from debrislab.transfer.importing import ImportOptions, import_labels
from tests.debrislab.labeling.test_outbox_after_restore import restored_now
from tests.projects import add_team, box, claim, make_project, paint, stored_masks, tile_now, view_of, vote

HALF, WHOLE, OTHER = box(), box(side=20), box(20, 20)


@pytest.fixture
def project(tmp_path):
    """Its one tile is with `project.user`, to paint."""
    project = make_project(tmp_path / "project", tiles=1, annotators=1)
    (project.user,) = add_team(project, 1)
    vote(project, project.user, claim(project, project.user, "vote")[0], True)
    claim(project, project.user, "mask")
    return project


def look(project, stage="mask"):
    return view_of(project, project.user, 1, stage)


def send(project, mask, based_on=None):
    return paint(project, project.user, 1, mask, based_on=based_on)


def draft(project, mask, version, based_on):
    new = NewDraft(stage="mask", runs=to_runs(mask), version=version, based_on=based_on)
    return save_draft(project, project.user, 1, new)


def refused(write, *arguments, match=None, **options):
    with pytest.raises(Conflict, match=match) as caught:
        write(*arguments, **options)
    return caught.value.rival


def counts(project, mask):
    return np.array_equal(stored_masks(project, 1)[project.user.name], mask)


def import_mask(project, mask):
    (folder := project.folder / "masks").mkdir()
    Image.fromarray(mask).save(folder / f"{tile_now(project, 1).name}.png")
    assert not import_labels(project, [folder], ImportOptions(project.user.name)).problems
    return list_steps(project)[0].id


def test_a_mask_from_a_second_device_is_refused_until_it_names_the_first(project):
    laptop = look(project)
    send(project, WHOLE)
    rival = refused(send, project, HALF, laptop, match="another tab or computer")
    assert rival.kind == "answer" and np.array_equal(rival.mask, WHOLE) and counts(project, WHOLE)
    send(project, HALF, rival.seen)
    assert counts(project, HALF)


def test_a_vote_is_refused_only_where_it_would_change_an_unseen_one(project):
    tablet = look(project, "vote")
    vote(project, project.user, 1, False)
    assert refused(vote, project, project.user, 1, True, based_on=tablet, match="no debris").positive is False
    vote(project, project.user, 1, False, based_on=tablet)
    vote(project, project.user, 1, True)
    vote(project, project.user, 1, False, based_on=tablet)  # Things stand as the tablet saw them.
    assert tile_now(project, 1).state is TileState.COMPLETE


def test_a_long_chain_of_offline_revisions_arrives(project):
    seen = look(project)
    for side in range(1, LONGEST_LINE + 5):
        seen = send(project, box(side=side), seen)
    assert counts(project, box(side=side)) and seen == look(project)


def test_a_revision_of_a_refused_answer_is_refused_too(project):
    laptop = look(project)
    send(project, WHOLE)
    first = Painting(id=uuid.uuid4().hex, kind="mask", tile=1, runs=to_runs(HALF), based_on=laptop)
    refused(submit, project, project.user, [first])
    refused(send, project, OTHER, laptop.model_copy(update={"revisions": [first.id]}))
    assert counts(project, WHOLE)


def test_a_retry_is_neither_refused_nor_stored_again(project):
    answer = Painting(id=uuid.uuid4().hex, kind="mask", tile=1, runs=to_runs(HALF), based_on=look(project))
    submit(project, project.user, [answer])
    send(project, WHOLE)
    submit(project, project.user, [answer])
    assert counts(project, WHOLE)


def test_a_revision_of_an_answer_that_a_backup_lacks_arrives_unless_another_came_since(project):
    send(project, HALF)
    restored = restored_now(project)
    restored.user, lost = project.user, send(project, WHOLE)
    draft(restored, box(3, 3), 7, lost)
    send(restored, OTHER, lost)
    assert counts(restored, OTHER)
    refused(send, restored, box(5, 5), lost)


def test_an_import_and_its_undoing_each_outdate_a_view(project):
    before = send(project, HALF)
    step = import_mask(project, OTHER)
    imported = refused(send, project, WHOLE, before, match="was imported").seen
    undo_step(project, step)
    assert np.array_equal(refused(send, project, WHOLE, imported, match="was undone").mask, HALF)
    send(project, WHOLE, before)
    assert counts(project, WHOLE)


def test_a_draft_from_before_an_import_still_names_what_it_began_from(project):
    draft(project, WHOLE, 1, send(project, HALF))
    import_mask(project, OTHER)
    task = reopen_task(project, project.user, 1, Stage.MASK)
    refused(draft, project, box(5, 5), task.draft.version, task.draft_based_on, match="was imported")
    refused(send, project, WHOLE, task.draft_based_on, match="was imported")


def test_a_mask_does_not_wipe_out_strokes_that_were_added_elsewhere(project):
    def submit_at(version):
        fields = {"runs": to_runs(HALF), "based_on": look(project), "draft_version": version}
        submit(project, project.user, [Painting(id=uuid.uuid4().hex, kind="mask", tile=1, **fields)])

    half_done = draft(project, HALF, 0, look(project))
    draft(project, WHOLE, half_done, look(project))
    rival = refused(submit_at, half_done, match="also painted")
    assert rival.kind == "draft" and np.array_equal(rival.mask, WHOLE)
    submit_at(rival.draft_version)
    assert counts(project, HALF)


def test_a_draft_follows_ones_own_answer_and_is_gone_when_it_equals_it(project):
    version = draft(project, WHOLE, 0, seen := send(project, HALF))
    draft(project, HALF, version, seen)
    assert not claim(project, project.user, "mask")


def test_debris_is_not_painted_from_a_view_with_a_vote_that_was_changed_since(project):
    painting = look(project)
    vote(project, project.user, 1, False)
    rival = refused(send, project, HALF, painting, match="changed your vote")
    assert not tile_now(project, 1).positive
    send(project, HALF, rival.seen)
    assert tile_now(project, 1).positive


def test_answers_that_name_no_base_are_taken_in_their_order(project):
    votes = [Vote(id=uuid.uuid4().hex, kind="vote", tile=1, positive=said) for said in (False, True, False)]
    submit(project, project.user, votes)
    assert not tile_now(project, 1).positive
