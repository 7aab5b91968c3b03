"""Arrays on disk under a size cap. Any entry may vanish at any time, so several processes can share it."""

import hashlib
import io
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from consensus.errors import DebrislabError
from imagery.files.atomic import remove_abandoned, write_whole
from imagery.files.disk_space import has_room_for_cache

SHARE_KEPT = 0.9
"""Of the cap, after making room, so that the folder isn't listed for every new entry."""
ABANDONED_SECONDS = 3600


def default_cache_dir() -> Path:
    if chosen := os.environ.get("DEBRISLAB_CACHE"):
        return Path(chosen).expanduser()
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home(), "debrislab", "cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "debrislab")


class ArrayCache:
    """When it is full, the entries that were used longest ago go first, but never one that is held."""

    def __init__(self, cache_dir: Path | None, max_bytes: int) -> None:
        self.folder = (cache_dir or default_cache_dir()) / "debrislab-features"
        self.max_bytes = max_bytes
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DebrislabError(
                f"The feature cache can't be made in {self.folder} ({error.strerror}). "
                "Set DEBRISLAB_CACHE to a folder you can write to."
            ) from error
        remove_abandoned(self.folder, after_seconds=ABANDONED_SECONDS)
        self._held: set[str] = set()
        self._only_held_are_left = False
        self._bytes = self._shrink_to(max_bytes)

    def hold(self, keys: Iterable[str]) -> None:
        """For work that goes round and round these keys, and would drop each just before its next use.

        Where they don't all fit, those that are stored first stay.
        """
        self._held, self._only_held_are_left = {self._path(key).name for key in keys}, False

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def get(self, key: str) -> NDArray[Any] | None:
        path = self._path(key)
        try:
            array: NDArray[Any] = np.load(path, allow_pickle=False)
        except (OSError, ValueError, EOFError):
            return None
        with suppress(OSError):
            os.utime(path)
        return array

    def put(self, key: str, array: NDArray[Any]) -> None:
        """Stores nothing where there is no room: that costs time later, but no result."""
        buffer = io.BytesIO()
        np.save(buffer, array)
        size = buffer.tell()
        with suppress(OSError):
            if size > self.max_bytes or not has_room_for_cache(self.folder, size):
                return
            if self._bytes + size > self.max_bytes and not self._only_held_are_left:
                limit = max(0, int(SHARE_KEPT * self.max_bytes) - size)
                self._bytes = self._shrink_to(limit)
                self._only_held_are_left = bool(self._held) and self._bytes > limit
            if self._bytes + size <= self.max_bytes:
                write_whole(self._path(key), buffer.getvalue())
                self._bytes += size

    def _path(self, key: str) -> Path:
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()}.npy"

    def _shrink_to(self, limit: int) -> int:
        """Returns the bytes that are left."""
        entries = []
        for path in self.folder.glob("*.npy"):
            with suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        total = sum(size for _, size, _ in entries)
        for _, size, path in sorted(entries):
            if total <= limit:
                break
            if path.name in self._held:
                continue
            with suppress(OSError):
                path.unlink(missing_ok=True)
                total -= size
        return total
