import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from db.queue import progress
from db.schema.tables import Assignment, Tile
from db.schema.vocabulary import Split, Stage, TileState
from debrislab.labeling.submitting import NewDraft, Skip, save_draft, submit
from debrislab.labeling.tasks import claim_tasks, own_progress
from debrislab.project.opening import OpenProject
from debrislab.team import people
from tests.projects import (
    add_team,
    box,
    claim,
    give_model,
    make_project,
    paint,
    tile_now,
    tiles_of,
    vote,
    vote_on_all,
)


def lapse_claims(project):
    with project.store.write() as session:
        claimed = update(Assignment).where(Assignment.claimed_until.is_not(None))
        session.execute(claimed.values(claimed_until=time.time() - 1))


def test_a_tile_goes_to_n_different_people(tmp_path):
    project = make_project(tmp_path, tiles=1)
    team = add_team(project, 4)
    assert [claim(project, user, "vote") for user in team] == [[1], [1], [1], []]
    vote(project, team[0], 1, False)
    assert claim(project, team[0], "vote") == claim(project, team[3], "vote") == []


def test_of_people_racing_for_slots_exactly_n_get_each(tmp_path):
    project = make_project(tmp_path, tiles=5)
    team = add_team(project, 8)
    start = threading.Barrier(len(team))

    def race(user):
        own = OpenProject(tmp_path)  # Its own connections and lock, as another process has.
        start.wait()
        return claim(own, user, "vote", 5)

    with ThreadPoolExecutor(len(team)) as pool:
        claims = Counter(tile for claimed in pool.map(race, team) for tile in claimed)
    assert claims == dict.fromkeys(range(1, 6), 3)


def test_an_abandoned_claim_expires_and_late_work_is_kept(tmp_path):
    project = make_project(tmp_path, tiles=1, annotators=1)
    slow, other = add_team(project, 2)
    assert claim(project, slow, "vote") == [1] and claim(project, other, "vote") == []
    lapse_claims(project)
    assert claim(project, other, "vote") == [1]
    vote(project, other, 1, False)
    assert tile_now(project, 1).state is TileState.COMPLETE
    vote(project, slow, 1, True)
    assert tile_now(project, 1).state is TileState.PAINTING


def test_a_closed_tab_holds_votes_for_minutes_and_masks_for_longer(tmp_path, monkeypatch):
    project = make_project(tmp_path, tiles=2, annotators=1)
    gone, other = add_team(project, 2)
    vote(project, gone, claim(project, gone, "vote")[0], True)
    assert claim(project, gone, "vote") and claim(project, gone, "mask")
    soon = time.time() + 6 * 60
    monkeypatch.setattr(time, "time", lambda: soon)
    assert claim(project, other, "vote") and not claim(project, other, "mask")


def test_open_tiles_are_counted_up_to_a_limit(tmp_path, monkeypatch):
    project = make_project(tmp_path, tiles=5)
    (user,) = add_team(project, 1)
    assert own_progress(project, user).to_vote == 5
    monkeypatch.setattr(progress, "MOST_COUNTED", 3)
    assert own_progress(project, user).to_vote == 3


def test_a_heartbeat_renews_a_claim_unless_its_slot_is_taken(tmp_path):
    project = make_project(tmp_path, tiles=1, annotators=1)
    first, second = add_team(project, 2)
    claim(project, first, "vote")
    lapse_claims(project)
    claim(project, first, "vote", 0, have=[1])
    assert claim(project, second, "vote") == []
    lapse_claims(project)
    assert claim(project, second, "vote") == [1]
    claim(project, first, "vote", 0, have=[1])
    assert claim(project, second, "vote") == [1]


def test_a_reload_gets_the_same_tiles_and_a_prefetch_gets_others(tmp_path):
    project = make_project(tmp_path, tiles=6)
    (user,) = add_team(project, 1)
    first = claim(project, user, "vote", 2)
    assert claim(project, user, "vote", 2) == first
    assert len(set(claim(project, user, "vote", 2, have=first)) - set(first)) == 2


def test_nearly_finished_tiles_come_first(tmp_path):
    project = make_project(tmp_path, tiles=8)
    first, second = add_team(project, 2)
    last = claim(project, first, "vote", 8)[-1]
    vote(project, first, last, False)
    assert claim(project, second, "vote") == [last]


def test_a_skip_frees_the_slot_and_is_not_offered_again(tmp_path):
    project = make_project(tmp_path, tiles=1, annotators=1)
    first, second = add_team(project, 2)
    claim(project, first, "vote")
    submit(project, first, [Skip(id="0" * 32, kind="skip", tile=1, stage="vote")])
    assert claim(project, first, "vote") == [] and claim(project, second, "vote") == [1]


def test_disabling_someone_frees_their_claims(tmp_path):
    project = make_project(tmp_path, tiles=1, annotators=1)
    first, second = add_team(project, 2)
    claim(project, first, "vote")
    people.set_disabled(project, first.name, True)
    assert claim(project, second, "vote") == [1]


def test_a_draft_comes_back_after_its_claim_has_gone_to_another(tmp_path):
    project = make_project(tmp_path, tiles=1, annotators=1)
    first, second = add_team(project, 2)
    vote_on_all(project, first)
    claim(project, first, "mask")
    save_draft(project, first, 1, NewDraft(stage="mask", runs=[1, 1024], version=0))
    lapse_claims(project)
    assert claim(project, second, "mask") == claim(project, first, "mask") == [1]


def test_a_painter_is_not_asked_to_vote(tmp_path):
    project = make_project(tmp_path, tiles=1)
    first, painter, voter = add_team(project)
    vote_on_all(project, first)
    claim(project, painter, "mask")
    assert claim(project, painter, "vote") == [] and claim(project, voter, "vote") == [1]


def test_an_emptied_round_tops_itself_up(tmp_path):
    project = make_project(tmp_path, tiles=10, rounds={"tiles": 4})
    (user,) = add_team(project, 1)
    first = claim(project, user, "vote", 48)
    assert len(first) == 4 and claim(project, user, "vote", 48, have=first) == []
    vote_on_all(project, user, lambda tile_id: False)
    assert own_progress(project, user).votes == 10 and not tiles_of(project, TileState.POOL)


def prelabelled_project(folder, tiles, annotators=3, split=Split.TRAIN):
    project = make_project(folder, tiles=tiles, annotators=annotators)
    give_model(project, box())
    with project.store.write() as session:
        session.execute(update(Tile).values(split=split))
    return project


def test_exactly_one_painter_starts_blank_and_it_is_not_always_the_same(tmp_path):
    project = prelabelled_project(tmp_path, tiles=48)
    team = add_team(project)
    assert not any(task.prelabel for task in claim_tasks(project, team[0], Stage.VOTE, 48))
    vote_on_all(project, team[0])
    blank = [
        [t.tile.id for t in claim_tasks(project, user, Stage.MASK, 48) if not t.prelabel] for user in team
    ]
    assert sorted(tile_id for of_user in blank for tile_id in of_user) == list(range(1, 49))
    assert all(blank)


def test_when_the_blank_painter_walks_away_another_starts_blank(tmp_path):
    project = prelabelled_project(tmp_path, tiles=1)
    *team, newcomer = add_team(project, 4)
    vote_on_all(project, team[0])
    for user, (task,) in [(user, claim_tasks(project, user, Stage.MASK, 1)) for user in team]:
        if task.prelabel:
            paint(project, user, 1, task.prelabel[1])
    lapse_claims(project)
    assert claim_tasks(project, newcomer, Stage.MASK, 1)[0].prelabel is None


@pytest.mark.parametrize(("split", "shown"), [(Split.TRAIN, True), (Split.VAL, False), (Split.TEST, False)])
def test_a_lone_painter_gets_a_prelabel_on_train_tiles_only(tmp_path, split, shown):
    project = prelabelled_project(tmp_path, tiles=1, annotators=1, split=split)
    (user,) = add_team(project, 1)
    vote_on_all(project, user)
    assert bool(claim_tasks(project, user, Stage.MASK, 1)[0].prelabel) is shown


def test_someone_starts_blank_also_when_a_painter_returns_from_a_break(tmp_path):
    project = prelabelled_project(tmp_path, tiles=30)
    team = add_team(project)
    vote_on_all(project, team[0])
    tasks = claim_tasks(project, team[0], Stage.MASK, 30)
    lapse_claims(project)
    tasks += [task for user in team[1:] for task in claim_tasks(project, user, Stage.MASK, 30)]
    assert len({task.tile.id for task in tasks if not task.prelabel}) == 30
