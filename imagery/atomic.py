"""Files and folders that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from consensus.errors import DebrislabError


def partial_path(target: Path) -> Path:
    """A hidden neighbour of `target`: on the same disk, so that renaming it is atomic."""
    return target.with_name(f".{uuid.uuid4().hex}.partial")


def write_whole(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(target)
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def require_unused(target: Path) -> None:
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise DebrislabError(f"{target} already exists and is not an empty folder. Choose a new folder.")


@contextmanager
def whole_folder(target: Path) -> Iterator[Path]:
    """Yields a scratch folder that becomes `target` if the block ends without an error."""
    require_unused(target)
    target = target.resolve()
    partial = partial_path(target)
    partial.mkdir(parents=True)
    try:
        yield partial
        if target.exists():
            target.rmdir()
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
