"""The real server is killed, and its disk is filled, while people label."""

import os
import random
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import httpx
import pytest

from db.schema.vocabulary import JobKind, JobState, Role, TileState
from debrislab.jobs.control import recent_jobs
from debrislab.project.opening import OpenProject, create_project
from imagery.files.atomic import partial_path
from labeling_app.cli.serve_commands import serve
from tests.jobs import add_job
from tests.labeling_app.server.page_socket import open_socket, run_page
from tests.projects import add_imagery, add_person, add_team, answer_tile, tiles_of, write_images
from tests.serving import Server
from tests.simulated_annotator import SimulatedAnnotator, compare_with_stored
from tests.survival.disks import SizeLimit, fillable_disk
from tests.survival.inspection import assert_whole
from tests.survival.processes import WAIT_SECONDS, Apart, kill_self, preload, run_apart

KILLS = 3 + int(os.environ.get("DEBRISLAB_STRIKES", 0))
ANSWERS_A_LIFE = 4


@pytest.fixture(scope="module", autouse=True)
def _preloaded():
    preload(__name__)


class ForkedServer(Server):
    def start(self):
        self.apart = Apart(partial(serve, self.project.folder, self.port))
        self.process = self.apart.process
        wait_until(self._answers)
        return self

    def _answers(self):
        assert self.process.is_alive()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        self.process.kill()
        self.process.join()


def wait_until(condition):
    deadline = time.monotonic() + WAIT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def project_with_work(folder, tiles):
    """Every other tile waits for masks, and all for votes."""
    project = create_project(folder, {})
    add_imagery(project, write_images(folder / "imagery", tiles))
    earlier = add_person(project, "Earlier")
    for tile in tiles_of(project)[::2]:
        answer_tile(project, tile.id, {earlier: True})
    return project


def work_until_cut_off(annotator, outbox):
    """As the editor does: an answer stays in the outbox, and is sent again, until it is acknowledged."""
    try:
        while True:
            if not outbox:
                stage = "mask" if len(annotator.acknowledged) % 2 else "vote"
                outbox.append(annotator.answer_to(annotator.claim(stage)[0]))
            annotator.submit(outbox[0])
            outbox.clear()
    except httpx.TransportError:
        return


def test_every_acknowledged_answer_survives_kills_and_none_is_stored_twice(tmp_path):
    project, rng = project_with_work(tmp_path, 8 * KILLS + 16), random.Random(0)
    with ForkedServer(project) as server:
        team = [SimulatedAnnotator(server.client(user), user) for user in add_team(project)]
        outboxes = [[] for _ in team]
        for _ in range(KILLS):
            project.store.close()  # So that the next start has to recover the log by itself.
            server.apart.strike_in(rng.randint(1, 4 * ANSWERS_A_LIFE) + 4 * len(team))
            with ThreadPoolExecutor(len(team)) as threads:
                list(threads.map(work_until_cut_off, team, outboxes))
            assert server.apart.ended().exit_code == -signal.SIGKILL
            server.start()
            assert compare_with_stored(project, team)[0] == 0
        for annotator, outbox in zip(team, outboxes, strict=True):
            for answer in outbox:
                annotator.submit(answer)
    assert sum(len(annotator.acknowledged) for annotator in team) >= 2 * KILLS
    assert compare_with_stored(project, team) == (0, 0)
    assert_whole(project)


def _die_while_starting_a_job_and_writing(folder):
    add_job(OpenProject(folder), JobKind.INGEST, {"paths": [], "options": {"event": "storm"}})
    partial_path(folder / "imagery" / "upload.tif").write_bytes(b"half")
    kill_self()


def test_the_next_start_clears_what_a_killed_server_was_doing_but_not_what_a_live_process_is(tmp_path):
    project = create_project(tmp_path, {})
    run_apart(partial(_die_while_starting_a_job_and_writing, tmp_path))
    (abandoned,) = tmp_path.glob("imagery/.*")
    ours = partial_path(tmp_path / "backup.zip")
    ours.touch()
    with ForkedServer(project):
        wait_until(lambda: not abandoned.exists())
    assert ours.exists() and recent_jobs(project, JobKind)[0].state is JobState.FAILED


@pytest.fixture(params=["small disk", "size limit"])
def disk(request, tmp_path):
    with ExitStack() as stack:
        yield (
            SizeLimit(tmp_path)
            if request.param == "size limit"
            else stack.enter_context(fillable_disk(tmp_path))
        )


def test_on_a_full_disk_an_answer_is_refused_for_now_and_taken_once_there_is_room(disk):
    project = project_with_work(disk.folder / "project", 8)
    with ForkedServer(project) as server:
        (user,) = add_team(project, 1)
        annotator, lead = (
            SimulatedAnnotator(server.client(user), user),
            add_person(project, "Boss", Role.LEAD),
        )
        answers = [
            annotator.answer_to(task) for stage in ("mask", "vote") for task in annotator.claim(stage, 2)
        ]
        leads_browser = server.client(lead)
        disk.fill(server.process.pid)
        for answer in answers:
            with pytest.raises(httpx.HTTPStatusError) as refused:
                annotator.submit(answer)
            reply = refused.value.response
            assert (reply.status_code, reply.json()["error"]) == (503, "unavailable")
            assert "disk" in reply.json()["message"] and "space" in reply.json()["message"]
        assert compare_with_stored(project, [annotator]) == (0, 0)
        with open_socket(server, leads_browser) as tab:
            assert run_page(tab, "").of_kind("metric")[0].body == "0 of 8"

        disk.free(server.process.pid)
        for answer in answers:
            annotator.submit(answer)
        assert annotator.claim("vote")
    assert len(annotator.acknowledged) == 4 and compare_with_stored(project, [annotator]) == (0, 0)
    assert_whole(project)
    assert len(tiles_of(project, TileState.PAINTING)) == 4
