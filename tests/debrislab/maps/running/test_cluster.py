"""A real scheduler and two worker processes, on loopback."""

import os
import subprocess
import sys
from contextlib import ExitStack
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
from debrislab.maps.running.model import MapModel

def dask_setup(worker):
    load, worker.model_loads = MapModel.load, []
    MapModel.load = lambda model: worker.model_loads.append(model) or load(model)
"""


def scheduler():
    return LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, protocol="tcp://")


def start_worker(address, folder):
    words = f"--host 127.0.0.1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0 --nthreads {THREADS}"
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *words.split()]
    return subprocess.Popen(
        [*command, "--memory-limit", "0", "--local-directory", folder, "--preload", COUNT_LOADS],
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        cwd=folder,
    )


@pytest.fixture(scope="module")
def flight(model, tmp_path_factory):
    """A file of many blocks, and its map by one thread of this process."""
    folder, threads = tmp_path_factory.mktemp("flight"), torch.get_num_threads()
    write_flight(folder / "a.tif", 1, 80)
    torch.set_num_threads(1)
    make_map(model, [folder / "a.tif"], folder / "map")
    torch.set_num_threads(threads)
    return folder / "a.tif", read_raster(folder / "map" / "debris.tif")


def test_workers_give_the_local_raster_also_when_one_is_killed(model, flight, tmp_path, monkeypatch):
    path, local = flight
    monkeypatch.chdir(path.parent)
    with scheduler() as cluster, Client(cluster, set_as_default=False) as client, ExitStack() as stack:
        options = MapOptions(scheduler=cluster.scheduler_address)
        workers = [start_worker(options.scheduler, tmp_path) for _ in range(2)]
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

        assert list(client.run(lambda dask_worker: len(dask_worker.model_loads)).values()) == [1, 1]
        make_map(model, [path], tmp_path / "one", options, killing_one)
        assert same(read_raster(tmp_path / "one" / "debris.tif"), local)
        assert list(client.run(lambda dask_worker: len(dask_worker.model_loads)).values()) == [1]
        assert max(tasks) <= 2 + 2 * THREADS * BLOCKS_A_THREAD < len(tasks)

        write_flight(tmp_path / "unshared.tif", 1, 1)
        source = open_source(tmp_path / "unshared.tif")
        source.path.unlink()
        with pytest.raises(DebrislabError, match=r"unshared\.tif missing.*every worker sees"):
            make_map(model, [source], tmp_path / "none", options)

        client.run(lambda: setattr(sys.modules["debrislab.maps.running.worker"], "score_frame", None))
        with pytest.raises(DebrislabError, match=r"failed on the cluster \(TypeError.*worker's log"):
            make_map(model, [path], tmp_path / "broken", options)


def test_a_run_says_that_it_waits_for_workers_and_ends_with_its_scheduler(model, flight, tmp_path):
    with scheduler() as cluster:

        def closing_the_scheduler(step, done, total):
            if step.startswith("Waiting for a Dask worker"):
                cluster.close()

        options = MapOptions(scheduler=cluster.scheduler_address)
        with pytest.raises(DebrislabError, match=r"scheduler was lost.*goes on"):
            make_map(model, [flight[0]], tmp_path / "map", options, closing_the_scheduler)
