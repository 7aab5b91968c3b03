"""Starting the other processes of a run on several devices. Each runs this module, and follows the caller.

Lightning's launchers and torchrun can't serve a function that a script or a notebook calls. `ddp`,
`ddp_spawn` and torchrun run the caller's script again in every process. `ddp_fork` fails once CUDA is in use
and, like `ddp_spawn`, takes the lead's progress and cancelling out of the calling process. All of them meet
at a port that is open on every interface, without a password.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from torch import distributed
from torch.distributed import FileStore, Store  # type: ignore[attr-defined]

from consensus.errors import DebrislabError
from training.fitting.devices import Rank
from training.own_group import own_group

Follow = Callable[[Rank], object]

FAULT = "fault"
"""The key under which the first follower to fail says why."""
POLL_SECONDS = 0.1


@contextmanager
def in_step(place: Rank, follow: Follow) -> Iterator[None]:
    """Joins the run's processes. Unless torchrun has started the others, each is started to run `follow`."""
    if place.processes == 1:
        yield
    elif distributed.is_torchelastic_launched():
        with _joined(place, None):
            yield
    else:
        with _over_loopback(), _leading(place, follow):
            yield


@contextmanager
def _leading(lead: Rank, follow: Follow) -> Iterator[None]:
    ranks = range(1, lead.processes)
    with ExitStack() as stack:
        meeting = str(Path(stack.enter_context(tempfile.TemporaryDirectory()), "meeting"))
        store = FileStore(meeting, -1)
        followers = [stack.enter_context(_follower(replace(lead, rank=r), meeting, follow)) for r in ranks]

        def require_followers() -> None:
            if store.check([FAULT]) or any(follower.poll() for follower in followers):
                why = store.get(FAULT).decode() if store.check([FAULT]) else "killed, or unable to start"
                raise DebrislabError(f"A training process ended ({why}). Try again, or with devices at 1.")

        while not store.check([f"ready {rank}" for rank in ranks]):
            require_followers()
            time.sleep(POLL_SECONDS)
        try:
            stack.enter_context(_joined(lead, store))  # A follower can fail before the lead has joined.
            yield
        except RuntimeError:  # All that torch says of a lost follower is that a connection closed.
            require_followers()
            raise


@contextmanager
def _follower(place: Rank, meeting: str, follow: Follow) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        **own_group(),  # Ctrl+C is for the lead, which ends the others.
    ) as process:
        try:
            assert process.stdin
            pickle.dump((place, meeting, follow), process.stdin)
            process.stdin.flush()
            yield process
        finally:
            process.kill()


@contextmanager
def _over_loopback() -> Iterator[None]:
    """Unless the user has chosen an interface."""
    unset = {"GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"} - os.environ.keys()
    os.environ.update(dict.fromkeys(unset, "lo"))
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]


@contextmanager
def _joined(place: Rank, store: Store | None) -> Iterator[None]:
    threads, excepthook = torch.get_num_threads(), sys.excepthook
    backend = "nccl" if place.device == "cuda" else "gloo"
    distributed.init_process_group(backend, store=store, rank=place.rank, world_size=place.processes)
    try:
        if "OMP_NUM_THREADS" not in os.environ:
            torch.set_num_threads(max(1, threads // place.per_node))
        yield
    finally:
        distributed.destroy_process_group()
        torch.set_num_threads(threads)
        sys.excepthook = excepthook  # torch's would put a rank before each line of every later traceback.


def _end_with_the_lead() -> None:
    """The pipe closes however the lead ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _follow(place: Rank, meeting: str, follow: Follow) -> None:
    threading.Thread(target=_end_with_the_lead, daemon=True).start()
    store = FileStore(meeting, -1)
    with ExitStack() as stack:  # The fault is told first: leaving the group is what stops the lead.
        try:
            place.claim_gpu()
            store.set(f"ready {place.rank}", "")
            stack.enter_context(_joined(place, store))
            follow(place)
        except Exception as error:
            store.compare_set(FAULT, "", (str(error) or repr(error)).partition("\n")[0].rstrip("."))


if __name__ == "__main__":
    _follow(*pickle.load(sys.stdin.buffer))
