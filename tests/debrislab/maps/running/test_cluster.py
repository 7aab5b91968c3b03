"""A real scheduler and two worker processes, on loopback."""

import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import torch
from distributed import Client, LocalCluster

from consensus.errors import DebrislabError
from debrislab.maps.running.cluster import BLOCKS_A_THREAD
from debrislab.maps.running.run import MAPPING, MapOptions, make_map
from imagery.ingest import open_source
from tests.debrislab.maps.raster.making import read_raster, same
from tests.debrislab.maps.running.conftest import write_flight

THREADS = 2
COUNT_LOADS = """
import os
from training import compute
from debrislab.maps.running.model import MapModel

def dask_setup(worker):
    compute.has_native_bfloat16 = lambda: os.environ["HAS_BFLOAT16"] == "True"
    load, worker.model_loads = MapModel.load, []
    MapModel.load = lambda model, own: worker.model_loads.append(own.precision) or load(model, own)
"""


def scheduler():
    return LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, protocol="tcp://")


def start_worker(address, folder, has_bfloat16):
    words = f"--host 127.0.0.1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0 --nthreads {THREADS}"
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *words.split()]
    return subprocess.Popen(
        [*command, "--memory-limit", "0", "--local-directory", folder, "--preload", COUNT_LOADS],
        env=os.environ | {"OMP_NUM_THREADS": "1", "HAS_BFLOAT16": str(has_bfloat16)},
        cwd=folder,
    )


@pytest.fixture(scope="module")
def flight(model, tmp_path_factory):
    """A file of many blocks, and its map in each precision by one thread of this process."""
    folder, threads = tmp_path_factory.mktemp("flight"), torch.get_num_threads()
    write_flight(folder / "a.tif", 1, 80)
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        for precision in ("float32", "bfloat16"):
            patch.setattr("training.compute.has_native_bfloat16", lambda own=precision: own == "bfloat16")
            make_map(model, [folder / "a.tif"], folder / precision)
        with suppress(KeyboardInterrupt):
            make_map(model, [folder / "a.tif"], folder / "begun", progress=interrupting)
    torch.set_num_threads(threads)
    return folder / "a.tif", read_raster(folder / "float32" / "debris.tif")


def interrupting(step, done, total):
    if step == MAPPING and done:
        raise KeyboardInterrupt


def test_unlike_workers_give_the_local_raster_also_when_one_is_killed(model, flight, tmp_path, monkeypatch):
    path, local = flight
    monkeypatch.chdir(path.parent)
    with scheduler() as cluster, Client(cluster, set_as_default=False) as client, ExitStack() as stack:
        options = MapOptions(scheduler=cluster.scheduler_address)
        workers = [start_worker(options.scheduler, tmp_path, has_bfloat16) for has_bfloat16 in (True, False)]
        for worker in workers:
            stack.callback(worker.wait)
            stack.callback(worker.kill)
        client.wait_for_workers(2, timeout=180)

        make_map(model, [Path(path.name)], tmp_path / "both", options)
        assert same(read_raster(tmp_path / "both" / "debris.tif"), local)

        tasks = []

        def killing_one(step, done, total):
            if step == MAPPING and done:
                tasks.append(len(cluster.scheduler.tasks))
                workers[0].kill()

        def loads():
            return sorted(client.run(lambda dask_worker: dask_worker.model_loads).values(), key=len)

        assert loads() == [["float32"], ["float32"]]
        notes = []
        make_map(model, [path], path.parent / "begun", options, note=notes.append)
        assert same(*(read_raster(path.parent / name / "debris.tif") for name in ("begun", "bfloat16")))
        assert loads() == [["float32"], ["float32", "bfloat16"]]
        assert len(notes) == 1 and "gets no blocks: this map is in bfloat16" in notes[0]

        make_map(model, [path], tmp_path / "one", options, killing_one)
        assert same(read_raster(tmp_path / "one" / "debris.tif"), local)
        assert loads() == [["float32"]]
        assert max(tasks) <= 2 + 2 * THREADS * BLOCKS_A_THREAD < len(tasks)

        write_flight(tmp_path / "unshared.tif", 1, 1)
        source = open_source(tmp_path / "unshared.tif")
        source.path.unlink()
        with pytest.raises(DebrislabError, match=r"unshared\.tif missing.*every worker sees"):
            make_map(model, [source], tmp_path / "none", options)

        client.run(lambda: setattr(sys.modules["debrislab.maps.running.worker"], "score_frame", None))
        with pytest.raises(DebrislabError, match=r"failed on the cluster \(TypeError.*worker's log"):
            make_map(model, [path], tmp_path / "broken", options)


def test_blocks_go_to_a_new_worker_when_all_that_they_were_sent_to_are_lost(
    model, flight, tmp_path, monkeypatch
):
    monkeypatch.setattr("debrislab.maps.running.cluster.RESULT_SECONDS", 1)
    path, local = flight
    with scheduler() as cluster, ExitStack() as stack:
        workers = []

        def start():
            workers.append(start_worker(cluster.scheduler_address, tmp_path, False))
            stack.callback(workers[-1].wait)
            stack.callback(workers[-1].kill)

        def replacing_the_first(step, done, total):
            if step == MAPPING and done and len(workers) == 1:
                workers[0].kill()
                start()

        start()
        options = MapOptions(scheduler=cluster.scheduler_address)
        make_map(model, [path], tmp_path / "map", options, replacing_the_first)
    assert len(workers) == 2 and same(read_raster(tmp_path / "map" / "debris.tif"), local)


def test_a_run_says_that_it_waits_for_workers_and_ends_with_its_scheduler(model, flight, tmp_path):
    with scheduler() as cluster:

        def closing_the_scheduler(step, done, total):
            if step.startswith("Waiting for a Dask worker"):
                cluster.close()

        options = MapOptions(scheduler=cluster.scheduler_address)
        with pytest.raises(DebrislabError, match=r"scheduler was lost.*goes on"):
            make_map(model, [flight[0]], tmp_path / "map", options, closing_the_scheduler)
