"""Scoring blocks on the workers of a Dask scheduler. Only this process writes to the map's folder."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from copy import copy
from typing import TYPE_CHECKING

from consensus.errors import DebrislabError
from debrislab.maps.raster.assembly import ScoredBlock
from debrislab.maps.raster.blocks import Block
from debrislab.maps.raster.planning import Coverage
from debrislab.maps.running.model import MapModel
from debrislab.maps.running.worker import Assignment, own_precisions, score_block
from imagery.progress import Progress
from training.settings import Device, Precision

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 10
POLL_SECONDS = 0.2
RESULT_SECONDS = 20
BLOCKS_A_THREAD = 2
"""In flight: one being scored, and one that is ready to follow it."""
GO_ON = "The same command goes on from the finished blocks."
WAITING = "Waiting for a Dask worker to join"


class Cluster:
    """Its workers may differ in the precisions that they have, and may come and go."""

    def __init__(
        self, client: "Client", device: Device, note: Callable[[str], None], progress: Progress
    ) -> None:
        self._client, self._device, self._note, self._progress = client, device, note, progress
        self._precisions: dict[str, tuple[Precision, ...]] = {}
        self._passed_over: set[str] = set()

    def precisions(self) -> Sequence[Precision]:
        """Those that some worker has. First comes the fastest that all have."""
        with _explaining_loss():
            while not (workers := self._workers()):
                self._progress(WAITING, 0, 0)
                time.sleep(POLL_SECONDS)
        owned = [precision for address in workers for precision in self._precisions[address]]
        return sorted(dict.fromkeys(owned), key=lambda precision: -owned.count(precision))

    def scores(
        self, model: MapModel, coverage: Coverage, blocks: Sequence[Block], precision: Precision
    ) -> Generator[ScoredBlock | None]:
        """In the order that they are done. While no worker has the precision, it yields None now and then."""
        with _explaining_loss():
            yield from self._scores(Assignment(model, coverage, self._device, precision), deque(blocks))

    def _scores(self, assignment: Assignment, unsent: deque[Block]) -> Iterator[ScoredBlock | None]:
        # As a task, it travels once to each worker, and Dask can make it again when they are all lost.
        shared = self._client.submit(copy, assignment, pure=False)
        flying: dict[Future[ScoredBlock], tuple[Block, list[str]]] = {}
        while unsent or flying:
            able = self._able(assignment.precision)
            for stranded, (block, allowed) in list(flying.items()):
                if able.keys().isdisjoint(allowed):  # Dask would wait for those very workers.
                    del flying[stranded]
                    stranded.release()
                    unsent.appendleft(block)
            while unsent and len(flying) < BLOCKS_A_THREAD * sum(able.values()):
                block, allowed = unsent.popleft(), list(able)
                sent = self._client.submit(score_block, shared, block, pure=False, workers=allowed)
                flying[sent] = block, allowed
            if future := next((future for future in flying if future.done()), None):
                with suppress(TimeoutError):  # Its worker died before handing it over.
                    scored = _result(future)
                    del flying[future]
                    yield scored
            else:
                time.sleep(POLL_SECONDS)
                if not able:
                    yield None

    def _able(self, precision: Precision) -> dict[str, int]:
        workers = self._workers()
        lacking = {address for address in workers if precision not in self._precisions[address]}
        for address in sorted(lacking - self._passed_over):
            self._note(f"The worker at {address} gets no blocks: this map is in {precision}, which it lacks.")
        self._passed_over |= lacking
        return {address: threads for address, threads in workers.items() if address not in lacking}

    def _workers(self) -> dict[str, int]:
        """Threads by address. A newcomer is first asked for its precisions."""
        threads = self._client.nthreads()
        if new := [address for address in threads if address not in self._precisions]:
            answers = self._client.run(own_precisions, self._device, workers=new, on_error="return")
            for address, answer in answers.items():
                if not isinstance(answer, BaseException):
                    self._precisions[address] = tuple(answer)
                elif not isinstance(answer, OSError):  # That is a worker that has died since.
                    raise _failure(answer)
        return {address: count for address, count in threads.items() if address in self._precisions}


@contextmanager
def connected(
    address: str, device: Device, note: Callable[[str], None], progress: Progress
) -> Iterator[Cluster]:
    with _connect(address) as client:
        yield Cluster(client, device, note, progress)


@contextmanager
def _explaining_loss() -> Iterator[None]:
    try:
        yield
    except (CancelledError, OSError) as error:
        raise DebrislabError(f"The Dask scheduler was lost ({error}). Start it again. {GO_ON}") from error


def _result(future: "Future[ScoredBlock]") -> ScoredBlock:
    if future.status == "error":
        raise _failure(future.exception())
    return future.result(timeout=RESULT_SECONDS)


def _failure(error: BaseException) -> DebrislabError:
    from distributed import KilledWorker

    if isinstance(error, DebrislabError):
        return error
    if isinstance(error, KilledWorker):
        return DebrislabError(f"Workers keep dying on one block. Give them more memory a thread. {GO_ON}")
    return DebrislabError(
        f"A block failed on the cluster ({type(error).__name__}: {error}). See the worker's log, and "
        f"check that scheduler and workers have this version of debrislab. {GO_ON}"
    )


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
