"""Who is reading a project's tile files just now, so that none is deleted under them."""

import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from imagery.progress import Progress

POLL_SECONDS = 0.2
STARTING_SECONDS = 60


@contextmanager
def using_tiles(folder: Path) -> Iterator[None]:
    """Enter it before reading which tiles there are. The system frees the lock however the process ends."""
    path = folder / f".using-tiles-{secrets.token_hex(8)}"
    with ExitStack() as held:
        with suppress(OSError):  # A backup may be the rescue from a full or read-only disk.
            held.callback(_remove, path)
            held.enter_context(FileLock(path))
        yield


def wait_for_tile_users(folder: Path, progress: Progress) -> None:
    """For those that have begun. Later ones see only the tiles that are there now."""
    for path in list(folder.glob(".using-tiles-*")):
        while _is_held(path):
            progress("Waiting for a backup, check, export or import to end", 0, 0)
            time.sleep(POLL_SECONDS)
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > STARTING_SECONDS:
                path.unlink()


def count_tile_users(folder: Path) -> int:
    return sum(map(_is_held, folder.glob(".using-tiles-*")))


def _is_held(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with FileLock(path).acquire(timeout=0):
            return False
    except Timeout:
        return True


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
