"""Scoring blocks on the workers of a Dask scheduler. Only this process writes to the map's folder."""

import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from copy import copy
from itertools import islice
from typing import TYPE_CHECKING

from consensus.errors import DebrislabError
from debrislab.maps.raster.assembly import ScoredBlock
from debrislab.maps.raster.blocks import Block
from debrislab.maps.raster.planning import Coverage
from debrislab.maps.running.model import MapModel
from debrislab.maps.running.worker import Assignment, score_block

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 10
POLL_SECONDS = 0.2
BLOCKS_A_THREAD = 2
"""In flight: one being scored, and one that is ready to follow it."""
GO_ON = "The same command goes on from the finished blocks."


def score_on(
    address: str, model: MapModel, coverage: Coverage, blocks: Sequence[Block]
) -> Generator[ScoredBlock | None]:
    """In the order that they are done. While the scheduler has no worker, it yields None now and then."""
    with _connect(address) as client:
        try:
            yield from _scores(client, Assignment(model, coverage), iter(blocks))
        except (CancelledError, OSError) as error:
            raise DebrislabError(f"The Dask scheduler was lost ({error}). Start it again. {GO_ON}") from error


def _scores(
    client: "Client", assignment: Assignment, unsent: Iterator[Block]
) -> Iterator[ScoredBlock | None]:
    # As a task, it travels once to each worker, and Dask can make it again when they are all lost.
    shared = client.submit(copy, assignment, pure=False)
    flying: list[Future[ScoredBlock]] = []
    while True:
        threads = sum(client.nthreads().values())
        for block in islice(unsent, max(0, BLOCKS_A_THREAD * max(1, threads) - len(flying))):
            flying.append(client.submit(score_block, shared, block, pure=False))
        if not flying:
            return
        if future := next((future for future in flying if future.done()), None):
            flying.remove(future)
            yield _result(future)
        else:
            time.sleep(POLL_SECONDS)
            if not threads:
                yield None


def _result(future: "Future[ScoredBlock]") -> ScoredBlock:
    from distributed import KilledWorker

    error = future.exception() if future.status == "error" else None
    if isinstance(error, KilledWorker):
        raise DebrislabError(f"Workers keep dying on one block. Give them more memory a thread. {GO_ON}")
    if error and not isinstance(error, DebrislabError):
        raise DebrislabError(
            f"A block failed on the cluster ({type(error).__name__}: {error}). See the worker's log, and "
            f"check that scheduler and workers have this version of debrislab. {GO_ON}"
        )
    return future.result()


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError as error:
        raise DebrislabError("--scheduler needs Dask. Install it: pip install 'debrislab[dask]'.") from error
    remedy = "Give the address that `dask scheduler` printed, such as tcp://node1:8786."
    if not address.strip():
        raise DebrislabError(f"--scheduler is empty. {remedy}")
    try:
        return Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise DebrislabError(f"No Dask scheduler answers at {address} ({error}). {remedy}") from error
