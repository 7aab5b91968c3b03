"""Each kind of long work is struck at seeded moments. DEBRISLAB_STRIKES=50 tries that many of each."""

import os
import random
import shutil
import signal
import tempfile
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path

import pytest

from db.schema.vocabulary import JobKind, JobState
from debrislab.jobs.control import recent_jobs, running_kinds
from debrislab.jobs.requests import REQUESTS
from debrislab.project.opening import OpenProject
from tests.survival.disks import fillable_disk
from tests.survival.inspection import achieved, assert_outcome_is_true, assert_whole, leftovers, peoples_work
from tests.survival.processes import EVERY_MOMENT, kill_self, preload, run_apart
from tests.survival.scenarios import SCENARIOS, labelled_project

STRIKES = int(os.environ.get("DEBRISLAB_STRIKES", 1))


class Trials:
    def __init__(self, disk, inputs):
        self.disk, self.inputs = disk, inputs
        labelled_project(inputs / "labelled", inputs).store.close()
        self.undisturbed = cache(self._undisturbed)

    @contextmanager
    def copy_for(self, name):
        """The project stays open here, as it would in a server."""
        if trained := SCENARIOS[name].trained:
            self.undisturbed("retrain")
        with tempfile.TemporaryDirectory(dir=self.disk.folder, prefix="trial") as folder:
            original = self.inputs / ("retrain" if trained else "labelled")
            project = OpenProject(shutil.copytree(original, Path(folder, "project")))
            with closing(project.store):
                yield project

    def run(self, name, project, *strike):
        work = SCENARIOS[name].work(project, self.inputs)
        before, earlier = achieved(project), len(recent_jobs(project, JobKind, 9))
        ended = run_apart(work, *strike)
        if (jobs := recent_jobs(project, JobKind, 9))[earlier:]:
            assert_outcome_is_true(jobs[0], before, achieved(project))
        return ended

    def _undisturbed(self, name):
        with self.copy_for(name) as project:
            ended = self.run(name, project)
            assert (ended.exit_code, ended.error) == (0, None)
            result = SCENARIOS[name].result(project)
            assert result
            project.store.close()
            shutil.copytree(project.folder, self.inputs / name)
        return ended.moments, result

    def moments(self, name, seed):
        """One from each of `STRIKES` equal stretches of the work. A single one comes from its middle."""
        rng = random.Random(f"{name} {seed}")
        shares = (
            [(part + rng.random()) / STRIKES for part in range(STRIKES)]
            if STRIKES > 1
            else [rng.uniform(0.2, 0.7)]
        )
        return sorted({1 + int(share * self.undisturbed(name)[0]) for share in shares})

    def assert_carries_on(self, name, project, work_before):
        assert not running_kinds(project)
        assert_whole(project)
        ended = self.run(name, project)
        assert (ended.exit_code, ended.error) == (0, None)
        assert SCENARIOS[name].result(project) == self.undisturbed(name)[1]
        assert peoples_work(project) >= work_before
        assert_whole(project)
        assert not leftovers(project, project.folder.parent)


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    preload(
        __name__,
        *(REQUESTS[scenario.kind].work.split(":")[0] for scenario in SCENARIOS.values() if scenario.kind),
    )
    with fillable_disk(tmp_path_factory.mktemp("disk")) as disk:
        yield Trials(disk, tmp_path_factory.mktemp("inputs"))


@pytest.mark.parametrize("name", SCENARIOS)
def test_after_a_kill_the_next_start_carries_on(trials, name):
    for moment in trials.moments(name, "kill"):
        print(f"Killed at moment {moment} of {trials.undisturbed(name)[0]}")
        with trials.copy_for(name) as project:
            before = peoples_work(project)
            assert trials.run(name, project, moment).exit_code == -signal.SIGKILL
            trials.assert_carries_on(name, project, before)


def kill_once_there_is(folder, pattern):
    if any(folder.glob(pattern)):
        kill_self()


@pytest.mark.parametrize(
    ("name", "pattern"), [("retrain", "datasets/round-*"), ("model import", "models/[!.]*")]
)
def test_a_model_that_was_saved_but_never_recorded_does_not_stay(trials, name, pattern):
    with trials.copy_for(name) as project:
        ended = trials.run(name, project, EVERY_MOMENT, partial(kill_once_there_is, project.folder, pattern))
        assert ended.exit_code == -signal.SIGKILL
        trials.assert_carries_on(name, project, peoples_work(project))


def fails_when_filled_at(trials, name, moment):
    print(f"Filled at moment {moment} of {trials.undisturbed(name)[0]}")
    with trials.copy_for(name) as project:
        before, earlier = peoples_work(project), len(recent_jobs(project, JobKind, 9))
        try:
            ended = trials.run(name, project, moment, trials.disk.fill)
            jobs = recent_jobs(project, JobKind, 9)
        finally:
            trials.disk.free()
        assert ended.exit_code == 0
        assert not ended.error or "space" in ended.error
        if len(jobs) > earlier:
            assert jobs[0].state is (JobState.FAILED if ended.error else JobState.DONE)
            assert not ended.error or "disk" in jobs[0].outcome
        trials.assert_carries_on(name, project, before)
    return bool(ended.error)


@pytest.mark.parametrize("name", SCENARIOS)
def test_on_a_full_disk_it_fails_clearly_and_carries_on_once_there_is_room(trials, name):
    moments = trials.moments(name, "full")
    failed = [fails_when_filled_at(trials, name, moment) for moment in moments]
    # A job that is all but done may need no more room, and a deletion makes its own.
    assert any(failed) or name == "deletion" or fails_when_filled_at(trials, name, 1 + moments[0] // 3)
