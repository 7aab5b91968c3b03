"""Files and folders that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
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


def remove_abandoned(folder: Path, *, deep: bool = False) -> None:
    """Removes what killed processes were writing in `folder`, and if `deep` in the folders under it."""
    for parent, folders, files in os.walk(folder):
        for name in _abandoned(folders):
            shutil.rmtree(Path(parent, name), ignore_errors=True)
        for name in _abandoned(files):
            with suppress(OSError):
                Path(parent, name).unlink()
        if not deep:
            return


def _abandoned(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.endswith(PARTIAL) and has_ended(name.split(".")[1])]


@contextmanager
def whole_file(target: Path) -> Iterator[Path]:
    """Yields a scratch path whose file replaces `target` if the block ends without an error."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(target)
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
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
        if target.exists():
            target.rmdir()
        partial.rename(target)


def remove_whole(folder: Path) -> None:
    """Removes a folder, if it is there, so that no kill leaves a part of it under its name."""
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.rename(partial_path(folder)), ignore_errors=True)
