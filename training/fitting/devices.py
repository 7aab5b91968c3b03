"""Where a run computes: one device, or several processes that Lightning's DDP keeps in step."""

import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, distributed
from torch.distributed import FileStore, Store  # type: ignore[attr-defined]

from consensus.errors import DebrislabError

Value = TypeVar("Value")


@dataclass(frozen=True)
class Rank:
    """A process's place among those of one run. Rank 0 leads: it alone writes files."""

    rank: int = 0
    processes: int = 1
    per_node: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    @property
    def local_rank(self) -> int:
        return self.rank % self.per_node

    def claim_gpu(self) -> None:
        if not torch.cuda.is_available():
            return
        if self.per_node > (present := torch.cuda.device_count()):
            raise DebrislabError(f"devices is {self.per_node}, but torch sees only {present}. Lower it.")
        torch.cuda.set_device(self.local_rank)

    def from_leader(self, value: Value) -> Value:
        holder = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(holder)
        return holder[0]

    def summed(self, counts: Tensor) -> Tensor:
        if self.processes > 1:
            distributed.all_reduce(counts)
        return counts


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def own_rank(devices: int) -> Rank:
    """The place that torchrun gave this process, or else the lead of `devices` on this machine."""
    if distributed.is_available() and distributed.is_torchelastic_launched():
        return Rank(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE")))
    if devices > 1 and sys.platform != "linux":
        raise DebrislabError("Training on several devices needs Linux. Set devices to 1.")
    return Rank(0, devices, devices)


@contextmanager
def in_step(place: Rank, follow: Callable[[Rank], object]) -> Iterator[None]:
    """Joins the run's processes. Unless torchrun has started the others, each is started to run `follow`."""
    if place.processes == 1:
        yield
    elif distributed.is_torchelastic_launched():
        with _joined(place, None):
            yield
    else:
        with _followers(place, follow) as store, _joined(place, store):
            yield


@contextmanager
def _followers(lead: Rank, follow: Callable[[Rank], object]) -> Iterator[Store]:
    """Lightning's own launchers would run the whole command again, or take the lead out of this process."""
    places = [Rank(rank, lead.processes, lead.per_node) for rank in range(1, lead.processes)]
    with tempfile.TemporaryDirectory() as folder:
        # They meet through a file and talk over loopback: torch's default listens on every interface.
        meeting = str(Path(folder, "meeting"))
        for library in ("GLOO", "NCCL"):
            os.environ.setdefault(f"{library}_SOCKET_IFNAME", "lo")
        store = FileStore(meeting, -1)
        spawning = multiprocessing.get_context("spawn")
        followers = [spawning.Process(target=_follow, args=(place, meeting, follow)) for place in places]
        for follower in followers:
            follower.start()
        try:
            while not store.check([f"ready {place.rank}" for place in places]):
                if not all(follower.is_alive() for follower in followers):
                    raise DebrislabError("A training process could not start. Try again with devices at 1.")
                time.sleep(0.1)
            yield store
        finally:
            for follower in followers:
                follower.kill()
                follower.join()


def _follow(place: Rank, meeting: str, follow: Callable[[Rank], object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The lead gets Ctrl+C too, and ends the others.
    place.claim_gpu()
    store = FileStore(meeting, -1)
    store.set(f"ready {place.rank}", "")
    # The lead meets the same DebrislabError, and reports it.
    with suppress(DebrislabError), _joined(place, store):
        follow(place)


@contextmanager
def _joined(place: Rank, store: Store | None) -> Iterator[None]:
    backend = "nccl" if torch.cuda.is_available() else "gloo"
    distributed.init_process_group(backend, store=store, rank=place.rank, world_size=place.processes)
    try:
        yield
    finally:
        distributed.destroy_process_group()
