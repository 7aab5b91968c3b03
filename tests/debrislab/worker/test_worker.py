import time

import psutil
import pytest
from sqlalchemy import delete

from db.schema.tables import Prelabel
from db.schema.vocabulary import JobKind, Split, TileState
from debrislab.project.status import project_status
from debrislab.worker import chores, working
from debrislab.worker.chores import Chore, next_chore
from debrislab.worker.state import WorkerFiles, WorkerState, worker_state
from debrislab.worker.workbench import Workbench
from tests.jobs import add_job, prelabels_are_missing, work
from tests.projects import make_project, tiles_of
from tests.serving import Server

QUEUE = "Pre-labeling the round"
calls = []


@pytest.fixture
def due(trained):
    with trained.store.write() as session:
        session.execute(delete(Prelabel))
    return trained


def until(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def test_the_server_starts_it_again_after_a_kill_and_it_ends_with_the_server(due):
    with Server(due, worker=True) as server:
        children = psutil.Process(server.process.pid).children
        (first,) = until(children)
        first.kill()
        until(lambda: not prelabels_are_missing(due, everything=True))
        (second,) = children()
        until(lambda: worker_state(due) == WorkerState())
        assert second.pid != first.pid and second.nice() > 0 and WorkerFiles(due).is_locked
    until(lambda: not WorkerFiles(due).is_locked)


def test_it_gives_way_to_jobs_but_prelabels_the_round_beside_a_map(due):
    add_job(due, JobKind.MAP, {"flight_id": 1, "model_id": 1})
    assert not work(due)
    assert not prelabels_are_missing(due) and prelabels_are_missing(due, everything=True)
    with due.store.write() as session:
        session.execute(delete(Prelabel))
    add_job(due, JobKind.RETRAIN, {})
    working.work(due, linger_seconds=3600)
    assert prelabels_are_missing(due)


def test_a_model_shares_the_encoder_only_if_it_was_trained_on_the_same_features(due):
    bench, model = Workbench(due), project_status(due).model
    assert bench.segmenter(model).encoder is bench.encoder
    due.change_settings({"training": {"input_size": 16}})
    assert (bench.encoder.backbone.input_size, bench.segmenter(model).encoder.backbone.input_size) == (16, 32)


def test_a_damaged_tile_is_named_and_holds_up_no_other(due):
    tile = next(tile for tile in tiles_of(due, TileState.VOTING) if tile.split is Split.TRAIN)
    path = due.tile_path(tile.content_hash)
    whole = path.read_bytes()
    path.write_bytes(b"rot")
    failures = work(due)
    assert list(failures) == [QUEUE] and tile.name in failures[QUEUE]
    with due.store.read() as session:
        seen = {row.tile_id for row in session.query(Prelabel)}
    assert seen >= {other.id for other in tiles_of(due, TileState.VOTING)} - {tile.id}
    path.write_bytes(whole)
    assert not work(due) and not prelabels_are_missing(due)


def broken(bench):
    calls.append("broken")
    return 1 / 0


def idle(bench):
    calls.append("idle")
    return 0


def test_chores_that_fail_or_get_nowhere_rest_longer_each_time(tmp_path, monkeypatch):
    project, now = make_project(tmp_path, tiles=0), [1000.0]
    rows = [Chore(name, lambda _: True, f"{__name__}:{name}", lambda _: True) for name in ("broken", "idle")]
    monkeypatch.setattr(chores, "CHORES", rows)
    monkeypatch.setattr(time, "time", lambda: now[0])
    tried = []
    for now[0] in (1000, 1001, 1003, 1020, 1040, 1300, 1400):
        calls.clear()
        working.work(project, linger_seconds=0)
        tried.append(calls == ["broken", "idle"])
    assert tried == [True, False, True, False, True, False, True]
    assert "ZeroDivisionError" in worker_state(project).failures["broken"].reason


def test_nothing_is_due_without_the_weights(tmp_path, monkeypatch):
    project = make_project(tmp_path, tiles=0, training={"backbone": str(tmp_path / "gone")})
    monkeypatch.setattr(chores, "CHORES", [Chore("idle", lambda _: True, f"{__name__}:idle")])
    assert next_chore(project, WorkerState()) is None
