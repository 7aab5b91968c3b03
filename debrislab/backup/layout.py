"""A backup is a zip file: the project's files under their own paths, its rows, and a manifest."""

import hashlib
import re

from pydantic import BaseModel, Field

from debrislab.project.files import SETTINGS_FILE, TILES

FORMAT_VERSION = 1
MANIFEST = "backup.json"
SNAPSHOT = "database.sqlite"
WHOLE_FOLDERS = ("datasets", "models", "zones")
"""Taken with all that they hold. Of the tiles, only those that the database or a training set names."""

MAX_FILES = 2_000_000
MAX_LISTING_BYTES = 256 * 2**20
MAX_BYTES = 4 * 10**12
CHUNK_BYTES = 8 * 2**20


class Manifest(BaseModel):
    format_version: int
    made_at: float = Field(ge=0, lt=2**34)
    sha256: str
    """See `ContentHash`."""


class ContentHash:
    """Of the names and contents of all files but the manifest, in any order."""

    def __init__(self) -> None:
        self._sum = 0

    def add(self, name: str, sha256: bytes) -> None:
        self._sum += int.from_bytes(hashlib.sha256(sha256 + name.encode()).digest())

    def hex(self) -> str:
        return f"{self._sum % 2**256:064x}"


def belongs_in_backup(name: str) -> bool:
    """No such name leads out of a folder, on any system.

    >>> [belongs_in_backup(name) for name in ("models/a/b.json", "tiles/../x", "database.toml")]
    [True, False, False]
    """
    folder, *parts = re.split(r"[/\\]", name)
    if not parts:
        return name in (SETTINGS_FILE, SNAPSHOT)
    return folder in (TILES, *WHOLE_FOLDERS) and all(part.strip(". ") for part in parts)
