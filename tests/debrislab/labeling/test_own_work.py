"""What a person is given next, told to let go of, and can find again."""

import uuid

import pytest

from consensus.errors import Forbidden
from db.schema.vocabulary import Role, Stage, TileState
from debrislab.labeling.own_work import list_own_work, own_thumbnail
from debrislab.labeling.submitting import Flagging, NewDraft, Skip, Unflagging, save_draft, submit
from debrislab.labeling.tasks import own_progress, reopen_task, unwanted_tiles
from debrislab.review.reviewing import count_useless_as_checks
from tests.projects import (
    add_person,
    add_team,
    answer_tile,
    box,
    claim,
    make_project,
    order,
    paint,
    tile_now,
    vote,
    vote_on_all,
)


@pytest.fixture
def project(tmp_path):
    project = make_project(tmp_path, tiles=6, annotators=1, gold={"rate": 0.5, "practice_tiles": 0})
    project.user, project.other = add_team(project, 2)
    project.lead = add_person(project, "Lead", Role.LEAD)
    return project


def send(project, shape, tile_id, user=None, **fields):
    submit(project, user or project.user, [shape(id=uuid.uuid4().hex, tile=tile_id, **fields)])


def draft(project, tile_id, version=0):
    save_draft(project, project.user, tile_id, NewDraft(stage="mask", runs=[2, 1024], version=version))


def listed(project):
    entries = list_own_work(project, project.user)
    return [
        (one.tile.id, one.kind, one.draft_version is not None) for one in entries if one.stage is Stage.MASK
    ]


def test_everything_set_aside_or_unfinished_is_listed_once_before_the_answers(project):
    vote_on_all(project, project.user)
    claim(project, project.user, "mask", 6)
    for tile_id in (1, 2):
        paint(project, project.user, tile_id, box())
    for tile_id, version in ((2, 1), (3, 0), (4, 0), (5, 0)):
        draft(project, tile_id, version)
    send(project, Skip, 4, kind="skip", stage="mask")
    send(project, Flagging, 5, kind="flag", reason="blur")
    assert listed(project) == [
        (5, "flag", True),
        (4, "skip", True),
        (3, "draft", True),
        (2, "answer", True),
        (1, "answer", False),
    ]
    assert not list_own_work(project, project.other)
    with pytest.raises(Forbidden):
        own_thumbnail(project, project.other, 1)


def test_taking_back_a_flag_offers_the_tile_again_and_leaves_other_peoples_flags(project):
    [tile_id] = claim(project, project.user, "vote")
    send(project, Flagging, tile_id, kind="flag", reason="cloud")
    assert claim(project, project.other, "vote") == [tile_id]
    send(project, Flagging, tile_id, project.other, kind="flag", reason="cloud")
    assert reopen_task(project, project.user, tile_id, Stage.VOTE).flagged
    for _ in range(2):
        send(project, Unflagging, tile_id, kind="unflag")
    assert not reopen_task(project, project.user, tile_id, Stage.VOTE).flagged
    assert tile_now(project, tile_id).flagged and claim(project, project.user, "vote") == [tile_id]
    vote(project, project.user, tile_id, False)
    send(project, Unflagging, tile_id, project.other, kind="unflag")
    assert tile_now(project, tile_id).state is TileState.COMPLETE


def test_a_tile_sent_back_comes_before_drafts_and_checks_even_if_none_is_asked_for(project):
    answer_tile(project, 1, {project.other: box()})
    assert order(project, project.lead, 1, "consensus") is order(project, project.lead, 1, "gold") is None
    vote_on_all(project, project.other)
    claim(project, project.user, "mask", 5)
    draft(project, 2)
    paint(project, project.user, 6, box())
    order(project, project.lead, 6, "send-back", people=[project.user.id], comment="Again")
    assert own_progress(project, project.user).sent_back == 1
    assert claim(project, project.user, "mask", 0) == claim(project, project.user, "mask", 5)[:1] == [6]
    assert claim(project, project.user, "mask", 0, have=[6]) == []
    send(project, Skip, 6, kind="skip", stage="mask")
    assert own_progress(project, project.user).sent_back == 0 and listed(project)[0] == (6, "skip", False)


def test_only_held_tiles_that_no_longer_matter_are_let_go(project):
    vote_on_all(project, project.user)
    held = claim(project, project.user, "mask", 6)
    paint(project, project.user, 1, box())
    order(project, project.lead, 2, "exclude")
    for tile_id in (3, 4):
        draft(project, tile_id)
    vote(project, project.user, 3, False)
    answer_tile(project, 4, {project.other: box()})
    assert sorted(unwanted_tiles(project, project.user, Stage.MASK, held)) == [1, 2, 3]
    vote(project, project.user, 3, True)
    assert sorted(claim(project, project.user, "mask", 2)) == [3, 4]


def test_a_gold_tile_is_of_no_use_as_a_check_once_the_whole_team_has_met_it(project):
    answer_tile(project, 1, {project.user: box(), project.other: box()})
    answer_tile(project, 2, {project.user: box()})
    for tile_id in (1, 2):
        assert order(project, project.lead, tile_id, "consensus") is order(
            project, project.lead, tile_id, "gold"
        )
    assert [count_useless_as_checks(project, {tile_id}) for tile_id in (1, 2)] == [1, 0]
