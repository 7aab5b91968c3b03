import numpy as np
import pytest
from PIL import Image

from consensus.errors import DebrislabError, Outdated
from db.engines import store
from db.history.sweeps import catch_up
from db.review.shelves import ReviewFilter, Shelf
from db.schema.vocabulary import Role, Stage, StepKind, TileState
from db.tiles import rounds
from debrislab.labeling import guidelines
from debrislab.labeling.submitting import Flagging, submit
from debrislab.labeling.tasks import claim_tasks
from debrislab.project.history import list_steps, undo_step
from debrislab.project.opening import OpenProject
from debrislab.review.reviewing import review_queue
from debrislab.review.rule_previews import preview_annotators
from debrislab.review.settling import Order, carry_out, plan_finishing
from debrislab.rounds import choosing
from debrislab.team.leaving_out import foresee_left_out, set_left_out
from debrislab.transfer.importing import ImportOptions, import_labels
from labeling_app.wording.steps import step_in_words
from tests.projects import (
    add_person,
    add_team,
    answer_tile,
    basis_of,
    box,
    claim,
    make_project,
    order,
    stored_masks,
    tile_now,
    tiles_of,
    vote,
)

PILE, LONE = box(), box(16, 16, 14)


@pytest.fixture
def project(tmp_path):
    project = make_project(tmp_path / "project", tiles=12, rounds={"tiles": 4})
    project.team, project.lead = add_team(project), add_person(project, "Lead", Role.LEAD)
    project.open = [tile.id for tile in tiles_of(project, TileState.VOTING)]
    return project


def say(project, tile_id, *answers):
    answer_tile(project, tile_id, dict(zip(project.team, answers, strict=False)))


def states(project):
    return {tile.id: (tile.state, tile.votes_wanted, tile.masks_wanted) for tile in tiles_of(project)}


def set_n(project, people, **options):
    return project.change_settings({"labeling": {"annotators_per_tile": people}}, **options)


def act(project, tile_id, action):
    asked = Order(tile=tile_id, basis=basis_of(project, tile_id), action=action)
    return carry_out(project, project.lead, [asked]).step


def import_masks(project, masks, annotator="Annotator 1", **options):
    folder = project.folder / f"masks-{len(list(project.folder.glob('masks-*')))}"
    folder.mkdir()
    for tile_id, mask in masks.items():
        Image.fromarray(mask).save(folder / f"{tile_now(project, tile_id).name}.png")
    result = import_labels(project, [folder], ImportOptions(annotator, **options))
    assert not result.problems
    return result


def test_a_forecast_says_what_the_change_then_does(project):
    for tile_id, answers in zip(project.open, ([False], [PILE, PILE], [True], [False] * 3), strict=True):
        say(project, tile_id, *answers)
    for people, finished, reopened, keeping in ((1, 2, 0, 0), (2, 0, 1, 0), (4, 0, 1, 1)):
        before = len(tiles_of(project, TileState.COMPLETE))
        forecast, staying = preview_annotators(project, people)
        assert (forecast.finished, forecast.reopened, staying) == (finished, reopened, keeping)
        set_n(project, people)
        assert len(tiles_of(project, TileState.COMPLETE)) == before + finished - reopened
    forecast = foresee_left_out(project, "Annotator 2", True)
    assert (forecast.looked_at, forecast.finished, forecast.reopened) == (2, 0, 1)
    set_left_out(project, "Annotator 2", True)
    assert not tiles_of(project, TileState.COMPLETE)


def test_undoing_a_lower_n_also_reopens_what_people_finished_under_it(project):
    early, late = project.open[:2]
    say(project, early, False)
    step = set_n(project, 1)
    say(project, late, False)
    assert len(tiles_of(project, TileState.COMPLETE)) == 2
    undo_step(project, step)
    assert [tile_now(project, tile_id).votes_wanted for tile_id in (early, late)] == [2, 2]
    assert OpenProject(project.folder).settings.labeling.annotators_per_tile == 3
    assert len(list_steps(project)) == 1
    with pytest.raises(Outdated, match="undone already"):
        undo_step(project, step)


def test_steps_on_one_setting_are_undone_from_the_last(project):
    first, second = set_n(project, 2), set_n(project, 5)
    rule = project.change_settings({"labeling": {"rule": "majority"}})
    with pytest.raises(Outdated, match="later change first"):
        undo_step(project, first)
    for step in (second, first):
        undo_step(project, step)
    assert (project.settings.labeling.annotators_per_tile, project.settings.labeling.rule) == (3, "majority")
    assert [step.id for step in list_steps(project) if not step.undone_at] == [rule]


def test_a_change_made_in_the_file_is_a_step_too(project):
    file = project.folder / "debrislab.toml"
    file.write_text(file.read_text().replace("annotators_per_tile = 3", "annotators_per_tile = 1"))
    (step,) = list_steps(OpenProject(project.folder))
    assert step_in_words(step) == "Changed the people who answer each tile from 3 to 1."


def test_a_setting_or_the_guidelines_are_not_saved_over_a_change_unseen(project):
    set_n(OpenProject(project.folder), 2)
    with pytest.raises(Outdated, match="from 3 to 2 meanwhile"):
        set_n(project, 5, seen={"labeling": {"annotators_per_tile": 3}})
    assert OpenProject(project.folder).settings.labeling.annotators_per_tile == 2
    seen = guidelines.guideline_text(project)
    guidelines.set_guideline_text(project, "Boats count.", seen)
    with pytest.raises(Outdated, match="Boats count"):
        guidelines.set_guideline_text(project, "Cars count.", seen)


def test_a_change_that_is_killed_midway_reaches_every_tile_at_the_next_opening(project, monkeypatch):
    say(project, project.open[0], False)
    with monkeypatch.context() as patch:
        patch.setattr(store.Store, "in_turns", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            set_n(project, 1)
    assert not tiles_of(project, TileState.COMPLETE)
    assert len(tiles_of(OpenProject(project.folder), TileState.COMPLETE)) == 1
    assert {tile.votes_wanted for tile in tiles_of(project, TileState.VOTING)} == {1}


def test_finishing_gives_its_counts_spares_what_changed_and_is_one_step(project):
    one_no, contested, unpainted, changing = project.open
    for tile_id, answers in zip(project.open, ([False], [PILE, LONE], [True], [False]), strict=True):
        say(project, tile_id, *answers)
    plan = plan_finishing(project)
    assert (plan.by_answers, plan.to_be_held, plan.unpainted) == ({1: 2, 2: 1}, 1, 1)
    say(project, changing, False, True)
    before = states(project)
    outcome = carry_out(project, project.lead, plan.orders)
    assert (sorted(outcome.done), list(outcome.refused)) == (sorted([one_no, contested]), [changing])
    assert [tile_now(project, one).state for one in (one_no, contested, unpainted)] == [
        "complete",
        "held",
        "painting",
    ]
    assert [step.tiles for step in list_steps(project)] == [2]
    undo_step(project, outcome.step)
    assert states(project) == before


@pytest.mark.parametrize("earlier", ["painted", "voted", "settled"])
def test_undoing_an_import_brings_back_what_it_replaced(project, earlier):
    painted, pooled = project.open[0], tiles_of(project, TileState.POOL)[0].id
    say(project, painted, *[False if earlier == "voted" else PILE] * 3)
    if earlier == "settled":
        order(project, project.lead, painted, "consensus")
    before, masks = states(project), stored_masks(project, painted)
    for _ in range(2):  # The same file can be imported again afterwards.
        result = import_masks(project, {painted: LONE, pooled: LONE}, as_consensus=True)
        assert np.array_equal(stored_masks(project, painted)["Annotator 1"], LONE)
        assert tile_now(project, pooled).settled
        assert undo_step(project, result.step).kept_tiles == 0
        assert states(project) == before
        np.testing.assert_equal(stored_masks(project, painted), masks)


def test_undoing_an_import_keeps_what_was_painted_since(project):
    tile_id = tiles_of(project, TileState.POOL)[0].id
    first, second = (import_masks(project, {tile_id: mask}).step for mask in (LONE, box(value=2)))
    say(project, tile_id, PILE)
    assert [undo_step(project, step).kept_tiles for step in (first, second)] == [1, 1]
    assert np.array_equal(stored_masks(project, tile_id)["Annotator 1"], PILE)


def test_undoing_an_imported_decision_at_the_desk_brings_back_the_mask_painted_here(project):
    tile_id = project.open[0]
    say(project, tile_id, PILE, PILE, PILE)
    import_masks(project, {tile_id: LONE}, as_consensus=True)
    step = act(project, tile_id, "undo")
    assert np.array_equal(guidelines.finished_mask(project, tile_id), PILE)
    assert import_masks(project, {tile_id: LONE}, as_consensus=True).imported == 0
    undo_step(project, step)
    assert np.array_equal(guidelines.finished_mask(project, tile_id), LONE)


@pytest.mark.parametrize("made_by", ["import", "lead"])
def test_what_an_undone_step_made_is_not_brought_back_by_another_undo(project, made_by):
    tile_id = project.open[0]
    say(project, tile_id, PILE, PILE, PILE)
    if made_by == "import":
        made = import_masks(project, {tile_id: LONE}, as_consensus=True).step
    else:
        made = act(project, tile_id, "exclude")
    removed = act(project, tile_id, "undo")
    undo_step(project, made)
    undo_step(project, removed)
    tile = tile_now(project, tile_id)
    assert (tile.state, tile.settled) == (TileState.COMPLETE, False)
    assert np.array_equal(stored_masks(project, tile_id)["Annotator 1"], PILE)


def test_a_decision_on_imported_masks_outlasts_their_import_and_is_counted(project):
    tile_id = project.open[0]
    step = import_masks(project, {tile_id: LONE}).step
    act(project, tile_id, "consensus")
    assert undo_step(project, step).kept_tiles == 1 and tile_now(project, tile_id).reopened


def test_every_kind_of_order_is_taken_back_and_no_other_with_it(project):
    first, second, flagged = project.open[:3]
    for tile_id in (first, second):
        say(project, tile_id, PILE, PILE, LONE)
        act(project, tile_id, "majority")
    claim(project, project.team[0], "vote", 9)
    submit(project, project.team[0], [Flagging(id="0" * 32, kind="flag", tile=flagged, reason="cloud")])

    def seen():
        return [(tile.state, tile.settled, tile.gold, tile.flagged) for tile in tiles_of(project)]

    before = seen()
    for tile_id, action in (
        (first, "gold"),
        (second, "undo"),
        (flagged, "dismiss-flags"),
        (first, "exclude"),
    ):
        step = act(project, tile_id, action)
        assert seen() != before
        undo_step(project, step)
        assert seen() == before
    assert list_steps(project) == []


@pytest.mark.parametrize("change", ["rule", "flag"])
def test_a_tile_is_not_accepted_on_a_view_that_has_changed(project, change):
    tile_id, latecomer = project.open[0], add_person(project, "Latecomer")
    claim(project, latecomer, "vote", 9)
    say(project, tile_id, PILE, PILE, PILE + LONE)
    ((_, basis),), _ = review_queue(project, ReviewFilter(Shelf.WAITING), 9)
    if change == "rule":
        project.change_settings({"labeling": {"rule": "majority"}})
    else:
        submit(project, latecomer, [Flagging(id="0" * 32, kind="flag", tile=tile_id, reason="blur")])
    outcome = carry_out(project, project.lead, [Order(tile=tile_id, basis=basis, action="consensus")])
    assert "changed while you had it open" in outcome.refused[tile_id] and outcome.step is None


def test_added_tiles_go_back_to_the_pool_but_for_those_with_work(project):
    pool = choosing.pool_in_area(project, 1, None)
    step = choosing.add_tiles(project, pool, project.lead.id).step_id
    assert choosing.add_tiles(project, pool).step_id is None
    user = project.team[0]
    claim(project, user, "vote", 48)
    vote(project, user, pool[0], False)
    assert undo_step(project, step).kept_tiles == 1
    assert choosing.pool_in_area(project, 1, None) == pool[1:]
    vote(project, user, pool[1], True)  # It was on its way.
    assert tile_now(project, pool[1]).state is TileState.PAINTING

    before = states(project)
    returned = choosing.return_tiles(project, choosing.tiles_without_work(project))
    assert returned.tile_ids == set(project.open)
    assert list_steps(project)[0].kind is StepKind.RETURN_TILES
    undo_step(project, returned.step_id)
    assert states(project) == before


def test_a_huge_addition_neither_empties_the_next_round_nor_buries_its_tiles(tmp_path):
    project = make_project(tmp_path, tiles=140, size=16, rounds={"tiles": 8})
    choosing.add_tiles(project, choosing.pool_in_area(project, 1, None)[:120])
    carried = {tile.id for tile in tiles_of(project, TileState.VOTING)}
    with project.store.write() as session:
        rounds.start_next_round(session)
    catch_up(project.store)
    assert choosing.fill_round(project, is_new=True) == 4
    chosen = {tile.id for tile in tiles_of(project, TileState.VOTING)} - carried
    assert {tile.round_id for tile in tiles_of(project, TileState.VOTING)} == {2}
    first = claim_tasks(project, add_person(project, "Ann"), Stage.VOTE, 4 * 8)
    assert chosen <= {task.tile.id for task in first}


def test_an_unknown_step_is_named(project):
    with pytest.raises(DebrislabError, match="no step 99"):
        undo_step(project, 99)
