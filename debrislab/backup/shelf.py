"""The backups that lie in the project itself, and when the last one was made, wherever it went."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from consensus.errors import NotFound
from debrislab.project.files import BACKUPS
from imagery.files.atomic import write_whole

KEPT = 3
LAST_FILE = "last.json"
BEFORE_REMOVAL = "before-removal"
OUR_NAMES = re.compile(rf"(backup|before-upgrade|{BEFORE_REMOVAL})-[0-9-]+\.zip")
"""A file under any other name is the user's own, and is neither offered nor deleted."""


@dataclass(frozen=True)
class ShelvedBackup:
    path: Path
    made_at: float
    size: int

    @property
    def is_kept(self) -> bool:
        """No later backup holds the labels that were removed after it."""
        return self.path.name.startswith(BEFORE_REMOVAL)


class LastBackup(BaseModel):
    made_at: float
    path: str

    @property
    def is_there(self) -> bool:
        return os.path.isfile(self.path)  # noqa: PTH113 (Path's own raises if it may not look.)


def new_backup_path(folder: Path, kind: str = "backup") -> Path:
    """Named by the time, or by the first free second after it."""
    seconds = time.time()
    while True:
        path = folder / BACKUPS / f"{kind}-{time.strftime('%Y-%m-%d-%H%M%S', time.localtime(seconds))}.zip"
        if not path.exists():
            return path
        seconds += 1


def shelved_backups(folder: Path) -> list[ShelvedBackup]:
    """The newest first."""
    found = []
    for path in (folder / BACKUPS).glob("*.zip"):
        if OUR_NAMES.fullmatch(path.name):
            with suppress(FileNotFoundError):  # A job may be deleting it.
                status = path.stat()
                found.append(ShelvedBackup(path, status.st_mtime, status.st_size))
    return sorted(found, key=lambda backup: (backup.made_at, backup.path), reverse=True)


def shelved_backup(folder: Path, name: str) -> Path:
    for backup in shelved_backups(folder):
        if backup.path.name == name:
            return backup.path
    raise NotFound("That backup is no longer in the project. Reload the page.")


def remember_backup(folder: Path, path: Path, made_at: float) -> None:
    # A file, not a row, and only if it can be: a backup may be the rescue from a full or failing disk.
    with suppress(OSError):
        last = LastBackup(made_at=made_at, path=str(path))
        write_whole(folder / BACKUPS / LAST_FILE, last.model_dump_json().encode())


def last_backup(folder: Path) -> LastBackup | None:
    with suppress(OSError, ValueError):
        last = LastBackup.model_validate_json((folder / BACKUPS / LAST_FILE).read_bytes())
        shelved = folder / BACKUPS / Path(last.path).name  # It has moved if the project has.
        return LastBackup(made_at=last.made_at, path=str(shelved)) if shelved.is_file() else last
    return None
