import numpy as np
import pytest

from db.review.shelves import ReviewFilter, Shelf
from db.schema.vocabulary import ReviewReason, Role, Stage, TileState
from db.tiles.rounds import start_next_round
from debrislab.labeling.guidelines import finished_mask
from debrislab.labeling.submitting import Flagging, Skip, submit
from debrislab.labeling.tasks import claim_tasks
from debrislab.review.reviewing import decision_log, review_queue
from debrislab.review.rule_previews import hold_curve, preview_rule
from debrislab.review.settling import Order, carry_out
from debrislab.team import people
from debrislab.team.leaving_out import set_left_out
from debrislab.transfer.exporting import export_dataset
from imagery.dataset import read_dataset
from tests.projects import (
    add_person,
    add_team,
    answer_tile,
    basis_of,
    box,
    claim,
    finish_unfinished,
    give_model,
    make_project,
    order,
    paint,
    tile_now,
    vote_on_all,
)

EMPTY, PILE, LONE = box(value=0), box(), box(16, 16, 14)


@pytest.fixture
def project(tmp_path):
    """Tile 1 is held for a lone region of the third annotator's."""
    project = make_project(tmp_path / "project", tiles=4)
    project.team, project.lead = add_team(project), add_person(project, "Lead", Role.LEAD)
    paint_tile(project, 1, PILE, PILE, PILE + LONE)
    return project


def paint_tile(project, tile_id, *answers):
    answer_tile(project, tile_id, dict(zip(project.team, answers, strict=False)))


def listed(project, shelf=Shelf.ALL, **wanted):
    return [tile.id for tile, _ in review_queue(project, ReviewFilter(shelf, **wanted), 50)[0]]


def test_two_leads_cannot_overwrite_each_other_unseen(project):
    seen, other = basis_of(project, 1), add_person(project, "Other lead", Role.LEAD)
    order(project, other, 1, "majority")
    paint_tile(project, 2, PILE, PILE, LONE)
    orders = [
        Order(tile=1, basis=seen, action="exclude"),
        Order(tile=2, basis=basis_of(project, 2), action="exclude"),
    ]
    outcome = carry_out(project, project.lead, orders)
    assert "changed while you had it open" in outcome.refused[1] and list(outcome.done) == [2]
    assert np.array_equal(finished_mask(project, 1), PILE)


def test_the_log_keeps_who_when_and_on_what_also_after_an_undo(project):
    order(project, project.lead, 1, "one-mask", people=[project.team[2].id, 999])
    order(project, project.lead, 1, "undo")
    (row,) = decision_log(project)
    assert (row["by"], row["about"], row["revisions"], row["undone by"]) == (
        "Lead",
        "Annotator 3",
        "1 2 3",
        "Lead",
    )
    assert row["at"] <= row["undone at"] and tile_now(project, 1).state is TileState.HELD


def test_a_tile_sent_back_goes_to_that_person_with_the_comment(project):
    first, _, third = project.team
    order(project, project.lead, 1, "send-back", people=[third.id], comment="That is a roof.")
    assert tile_now(project, 1).state is TileState.PAINTING
    assert claim(project, first, "mask") == claim(project, project.lead, "mask") == []
    (task,) = claim_tasks(project, third, Stage.MASK, 1)
    assert task.comment == "That is a roof." and np.array_equal(task.answer, PILE + LONE)
    paint(project, third, 1, PILE)
    assert tile_now(project, 1).state is TileState.COMPLETE and claim(project, third, "mask") == []


def test_one_more_opinion_comes_from_someone_new_and_the_tile_stays_held(project):
    assert "Invite another person" in order(project, project.lead, 1, "opinion")
    fourth, fifth = add_person(project, "Fourth"), add_person(project, "Fifth")
    order(project, project.lead, 1, "opinion")
    assert [claim(project, user, "mask") for user in (project.lead, fourth, fifth)] == [[], [1], []]
    paint(project, fourth, 1, PILE + LONE)
    assert (tile_now(project, 1).state, tile_now(project, 1).masks_wanted) == (TileState.HELD, 0)


def test_a_positive_tile_without_masks_cannot_be_settled_as_blank(project):
    paint_tile(project, 2, True)
    for action in ("consensus", "majority", "finish"):
        assert "no mask yet" in order(project, project.lead, 2, action)


def test_a_flagged_tile_waits_for_a_lead_and_returns_if_the_flag_is_dismissed(project):
    user = project.team[0]
    claim(project, user, "vote", 9)
    submit(project, user, [Flagging(id="0" * 32, kind="flag", tile=2, reason="cloud")])
    assert listed(project, Shelf.WAITING) == [1, 2] and 2 not in claim(project, user, "vote", 9)
    order(project, project.lead, 2, "dismiss-flags")
    assert listed(project, Shelf.WAITING) == [1] and 2 in claim(project, user, "vote", 9)


def test_the_queue_is_ordered_by_dispute_and_filters_by_kind_and_people(project):
    paint_tile(project, 2, box(side=30), box(side=30), box(side=30, value=2))
    paint_tile(project, 3, True, False)
    assert listed(project) == [2, 1, 3]
    kinds = (ReviewReason.LONE_REGION, ReviewReason.LOW_OR_HIGH, ReviewReason.SPLIT_VOTE)
    assert [listed(project, reason=kind) for kind in kinds] == [[1], [2], [3]]
    ids = [user.id for user in project.team]
    assert listed(project, user_ids=ids[:1]) == [2, 1, 3] and listed(project, user_ids=ids[:2]) == [2, 1]
    assert listed(project, round_id=2) == listed(project, event_id=2) == []


def test_a_model_disagrees_only_where_it_is_sure(project):
    paint_tile(project, 2, False, False, False)
    paint_tile(project, 3, PILE, PILE, PILE)
    give_model(project, PILE + LONE, sure=np.where(LONE > 0, 255, PILE).astype(np.uint8))
    assert listed(project, reason=ReviewReason.MODEL_DIFFERS) == [2]


def test_a_blank_painter_who_sees_nothing_is_found_although_the_tile_is_not_held(project):
    give_model(project, PILE)
    vote_on_all(project, project.team[0], lambda tile_id: tile_id == 2)
    for user in project.team:
        (task,) = claim_tasks(project, user, Stage.MASK, 1)
        paint(project, user, 2, task.prelabel[1] if task.prelabel else EMPTY)
    assert listed(project, Shelf.COMPLETE, reason=ReviewReason.BLANK_DIFFERS) == [2]


def test_leaving_someone_out_is_reversible_and_spares_settled_tiles(project):
    paint_tile(project, 2, PILE, PILE, LONE)
    order(project, project.lead, 2, "majority")
    set_left_out(project, "Annotator 3", True)
    assert [tile_now(project, tile_id).state for tile_id in (1, 2)] == [
        TileState.PAINTING,
        TileState.COMPLETE,
    ]
    assert (
        np.array_equal(finished_mask(project, 1), PILE)
        and claim(project, people.list_people(project)[2].user, "vote") == []
    )
    set_left_out(project, "Annotator 3", False)
    assert tile_now(project, 1).state is TileState.HELD


@pytest.mark.parametrize("rule", ["majority", "weighted"])
def test_a_preview_says_what_the_rule_then_does(project, tmp_path, rule):
    paint_tile(project, 2, EMPTY, EMPTY, box(side=1))
    paint_tile(project, 3, PILE, PILE, PILE + LONE)
    order(project, project.lead, 3, "consensus")
    change = preview_rule(project, rule)
    assert (change.tiles, change.labels_flipped, change.most_changed(5)) == (2, 1, [1, 2])
    assert (change.pixels_before[1], change.pixels_after[1]) == (297, 100)

    project.change_settings({"labeling": {"rule": rule}})
    export_dataset(project, tmp_path / "out", include_held=True)
    assert [int(tile.read()[1].sum()) for tile in read_dataset(tmp_path / "out").tiles] == [100, 0, 296]
    assert not tile_now(project, 2).positive


def test_the_hold_curve_says_what_a_threshold_then_holds(project):
    paint_tile(project, 2, PILE, PILE, PILE + box(20, 20, 8))
    curve = hold_curve(project).by_threshold(project.settings.labeling.as_rules().hold)
    assert [curve[share] for share in (0.3, 0.5, 0.7)] == [2, 1, 0]
    project.change_settings({"labeling": {"hold_share_of_debris": 0.5}})
    assert listed(project, Shelf.WAITING) == [1]


def send_back(project, tile_id, person):
    return order(project, project.lead, tile_id, "send-back", people=[person.id], comment="Look again.")


def test_finishing_everything_loses_no_flag_and_no_send_back(project):
    first, second, third = project.team
    send_back(project, 1, third)
    paint_tile(project, 2, False)
    claim(project, second, "vote", 9)
    submit(project, second, [Flagging(id="0" * 32, kind="flag", tile=2, reason="cloud")])
    assert finish_unfinished(project, project.lead) == 1
    assert claim(project, third, "mask") == [1] and claim(project, first, "mask") == []
    assert (tile_now(project, 2).state, tile_now(project, 2).flagged) == (TileState.HELD, True)
    order(project, project.lead, 2, "dismiss-flags")
    assert tile_now(project, 2).state is TileState.COMPLETE


def test_a_request_never_lowers_how_many_must_paint(project):
    paint_tile(project, 2, PILE)
    assert "still waiting" in order(project, project.lead, 2, "opinion")
    send_back(project, 2, project.team[0])
    paint_tile(project, 2, PILE)
    assert (tile_now(project, 2).state, tile_now(project, 2).masks_wanted) == (TileState.PAINTING, 2)


def test_send_backs_add_up_and_never_displace_a_final_mask(project):
    first, _, third = project.team
    send_back(project, 1, third)
    send_back(project, 1, first)
    paint(project, first, 1, PILE)
    assert claim(project, third, "mask") == [1]
    order(project, project.lead, 1, "majority")
    assert claim(project, third, "mask") == [] and "Undo" in send_back(project, 1, third)


def test_a_tile_sent_back_to_someone_since_disabled_is_held(project):
    paint_tile(project, 2, PILE, PILE, PILE)
    send_back(project, 2, project.team[0])
    people.set_disabled(project, "Annotator 1", True)
    assert tile_now(project, 2).state is TileState.HELD


def test_a_tile_that_nobody_is_left_to_answer_is_listed(project):
    for user in project.team:
        claim(project, user, "vote", 9)
    paint_tile(project, 2, False, False)
    send_back(project, 1, project.team[2])
    assert listed(project, Shelf.STUCK) == []
    skips = [
        Skip(id=f"{tile}" * 32, kind="skip", tile=tile, stage=stage)
        for tile, stage in ((1, "mask"), (2, "vote"))
    ]
    submit(project, project.team[2], skips)
    assert listed(project, Shelf.STUCK) == [1, 2]


def test_whoever_asked_for_an_opinion_never_gives_it(project):
    add_person(project, "Fourth")
    order(project, project.lead, 1, "opinion")
    with project.store.write() as session:
        start_next_round(session)
    assert claim(project, project.lead, "mask") == []
