"""Files and folders that appear whole or not at all."""

import math
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from consensus.errors import DebrislabError
from imagery.files.process_marks import has_ended, process_mark

PARTIAL = ".partial"


def partial_path(target: Path) -> Path:
    """A hidden neighbour of `target`: on the same disk, so that renaming it is atomic.

    Its name says which process writes it, so that it can be removed if that one is killed.
    """
    return target.with_name(f".{process_mark()}.{uuid.uuid4().hex[:16]}{PARTIAL}")


def remove_abandoned(folder: Path, *, deep: bool = False, after_seconds: float = math.inf) -> None:
    """Removes what killed processes were writing in `folder`, and if `deep` in the folders under it.

    A process on another computer is taken for killed once it has written nothing for `after_seconds`.
    """
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files) if name.endswith(PARTIAL)):
            with suppress(OSError):
                if not _is_abandoned(path, after_seconds):
                    continue
                if path.is_dir():
                    shutil.rmtree(path, ignore_errors=True)
                else:
                    path.unlink()
        if not deep:
            return


def _is_abandoned(path: Path, after_seconds: float) -> bool:
    # A file server's clock may be ahead of ours.
    idle_seconds = max(0, time.time() - path.stat().st_mtime)
    return path.name.startswith(".") and (idle_seconds >= after_seconds or has_ended(path.name.split(".")[1]))


def sync_file(path: Path) -> None:
    """Before a file takes its name, or a power cut could leave that name on a part of it."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def whole_file(target: Path) -> Iterator[Path]:
    """Yields a scratch path whose file replaces `target` if the block ends without an error."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(target)
    try:
        yield partial
        sync_file(partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(target: Path, content: bytes) -> None:
    with whole_file(target) as partial:
        partial.write_bytes(content)


def require_unused(target: Path) -> None:
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise DebrislabError(f"{target} already exists and is not an empty folder. Choose a new folder.")


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """A folder that goes when the block ends or, after a kill, when the next one is made there."""
    remove_abandoned(beside.parent)
    folder = partial_path(beside)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def whole_folder(target: Path) -> Iterator[Path]:
    """Yields a scratch folder that becomes `target` if the block ends without an error."""
    require_unused(target)
    target = target.resolve()
    with scratch_folder(target) as partial:
        yield partial
        for parent, _, files in os.walk(partial):
            for name in files:
                sync_file(Path(parent, name))
        if target.exists():
            target.rmdir()
        partial.rename(target)


def remove_whole(folder: Path) -> None:
    """Removes a folder, if it is there, so that no kill leaves a part of it under its name."""
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.rename(partial_path(folder)), ignore_errors=True)
