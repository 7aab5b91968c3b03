import uuid

import numpy as np
import pytest
from sqlalchemy import func, select

from consensus.runs import from_runs, to_runs
from db.queue.claims import ensure_assignment
from db.schema.tables import Annotation
from db.schema.vocabulary import Role, Stage
from db.tiles.records import get_tile
from tests.projects import basis_of, box, stored_masks, tile_now


def answer(kind, tile, **fields):
    return {"id": uuid.uuid4().hex, "kind": kind, "tile": tile, "seconds": 3.5, **fields}


def send(member, *answers):
    return member.http.post("api/answers", json={"answers": answers})


def take(member, stage, count=1):
    return member.http.post("api/claims", json={"stage": stage, "count": count}).json()["tasks"]


def answers_by(server, member):
    with server.project.store.read() as session:
        return session.scalar(select(func.count()).where(Annotation.user_id == member.user.id))


@pytest.fixture
def painter(join):
    """Someone who holds a tile to paint, as `painter.tile`."""
    member = join()
    send(member, answer("vote", take(member, "vote")[0]["tile"], positive=True))
    member.tile = take(member, "mask")[0]["tile"]
    yield member
    send(member, answer("skip", member.tile, stage="mask"))


def test_a_mask_is_stored_exactly_and_once(server, painter):
    mask = np.random.default_rng(0).integers(0, 3, (32, 32), dtype=np.uint8)
    submission = answer("mask", painter.tile, runs=to_runs(mask))
    assert [send(painter, submission).json()["progress"]["masks"] for _ in range(2)] == [1, 1]
    assert np.array_equal(stored_masks(server.project, painter.tile)[painter.user.name], mask)
    assert answers_by(server, painter) == 2


def test_no_response_holds_another_persons_answer(join, painter):
    send(painter, answer("mask", painter.tile, runs=to_runs(box(3, 5))))
    other = join()
    assert other.http.get(f"api/tasks/{painter.tile}?stage=mask").status_code == 403
    tasks = take(other, "mask", 48)
    (task,) = [task for task in tasks if task["tile"] == painter.tile]
    assert [task[key] for key in ("answer", "draft", "prelabel", "positive")] == [None] * 4
    assert task["blank"] == [0, 1024] and other.http.get("api/history").json() == {"items": []}
    send(other, *[answer("skip", task["tile"], stage="mask") for task in tasks])


@pytest.mark.parametrize(
    ("runs", "status", "cause"),
    [
        ([1, 1023], 422, "1,023 pixels"),
        ([3, 1024], 422, "value 3"),
        ([257, 1024], 422, "value 257"),
        ([255, 1024], 422, "no-data"),
        ([1, 1024, 2], 422, "pairs"),
        ([1, 2**24] * 1000, 422, "pixels"),
        ([], 422, "0 pixels"),
        ([1, -1, 1, 1025], 400, "runs.1"),
        ([1.5, 1024], 400, "runs.0"),
        ([1, 2**70], 400, "runs.1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_mask_is_refused_and_the_draft_kept(painter, runs, status, cause):
    painter.http.put(
        f"api/drafts/{painter.tile}", json={"stage": "mask", "runs": to_runs(box()), "version": 0}
    )
    response = send(painter, answer("mask", painter.tile, runs=runs))
    assert response.status_code == status and cause in response.json()["message"]
    draft = painter.http.get(f"api/tasks/{painter.tile}?stage=mask").json()["draft"]
    assert np.array_equal(from_runs(draft["runs"], (32, 32)), box())


def test_nobody_answers_or_drafts_as_another_nor_sees_their_draft(server, join, painter):
    place, draft = f"api/drafts/{painter.tile}", {"stage": "mask", "runs": to_runs(box()), "version": 0}
    assert painter.http.put(place, json=draft).status_code == 200
    other, as_painter = join(), {"user": painter.user.id, "user_id": painter.user.id}
    ticket = painter.http.get(f"api/tasks/{painter.tile}?stage=mask").json()["ticket"]
    forged = answer("mask", painter.tile, runs=[2, 1024], ticket=ticket, **as_painter)
    assert send(other, forged).status_code == 403
    assert other.http.put(place, json={**draft, "ticket": ticket, **as_painter}).status_code == 403
    for stage in ("vote", "mask", "correction"):
        asked = other.http.get(f"api/tasks/{painter.tile}", params={"stage": stage, **as_painter})
        assert asked.status_code == 403

    with server.project.store.write() as session:
        ensure_assignment(session, get_tile(session, painter.tile), Stage.MASK, other.user.id)
    assert other.http.get(f"api/tasks/{painter.tile}?stage=mask").json()["draft"] is None
    assert other.http.put(place, json={**draft, "runs": [2, 1024], **as_painter}).status_code == 200
    assert painter.http.get(f"api/tasks/{painter.tile}?stage=mask").json()["draft"]["runs"] == draft["runs"]
    assert answers_by(server, painter) == 1


def test_a_batch_is_stored_whole_or_not_at_all(server, join):
    member = join()
    mine = take(member, "vote")[0]["tile"]
    other = mine % 60 + 1
    assert (
        send(member, answer("vote", mine, positive=False), answer("vote", other, positive=True)).status_code
        == 403
    )
    assert send(member, answer("vote", 9999, positive=True)).status_code == 404
    assert send(member, answer("flag", other, reason="blur")).status_code == 403
    assert answers_by(server, member) == 0


def test_a_stale_tab_cannot_overwrite_a_draft_or_revive_a_submitted_one(painter):
    def save(value, version):
        draft = {"stage": "mask", "runs": [value, 1024], "version": version}
        return painter.http.put(f"api/drafts/{painter.tile}", json=draft).json()

    assert save(1, 0) == {"version": 1}
    assert save(2, 0)["rival"]["runs"] == [1, 1024]
    send(painter, answer("mask", painter.tile, runs=[1, 1024]))
    late = save(2, 1)["rival"]
    assert (late["kind"], late["runs"], late["version"]) == ("answer", [1, 1024], 2)


def test_only_a_lead_corrects_and_only_what_they_saw(server, join, painter):
    def correct(member, basis):
        return send(member, answer("correction", painter.tile, runs=[2, 1024], basis=basis)).status_code

    lead, seen = join(Role.LEAD), basis_of(server.project, painter.tile)
    assert correct(painter, seen) == 403
    send(painter, answer("mask", painter.tile, runs=[1, 1024]))
    assert correct(lead, seen) == 422
    assert correct(lead, basis_of(server.project, painter.tile)) == 200
    assert tile_now(server.project, painter.tile).settled
