"""Files that a lead sends from a browser. They gather in one folder, however many goes that takes."""

import filecmp
import re
import secrets
import shutil
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Self

from consensus.errors import DebrislabError
from debrislab.project.opening import OpenProject
from imagery.files.atomic import partial_path, sync_file
from imagery.files.disk_space import require_room
from imagery.files.names import safe_file_name

MAX_UPLOAD_BYTES = 20 * 2**30

_ONE_TAB_AT_A_TIME = threading.RLock()


def new_batch() -> str:
    return f"{time.strftime('%Y-%m-%d')}-{secrets.token_hex(4)}"


def batch_folder(root: Path, batch: str) -> Path:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d-[0-9a-f]{8}", batch):
        raise DebrislabError("That is not an upload of this page. Reload it and choose the files again.")
    return root / batch


class Upload(ABC):
    """Each lead has at most one open, of each kind. A mark in its folder says whose it is."""

    ROOT: ClassVar[str]
    IF_IN_TWICE: ClassVar[str]
    """What to do if both files of one name are wanted."""

    def __init__(self, project: OpenProject, batch: str) -> None:
        self.project, self.batch = project, batch
        self.folder = self.files_folder = batch_folder(project.folder / self.ROOT, batch)

    @classmethod
    def open_for(cls, project: OpenProject, lead_id: int) -> Self | None:
        mark = max((project.folder / cls.ROOT).glob(f"????-??-??-????????/.open-{lead_id}"), default=None)
        return cls(project, mark.parent.name) if mark else None

    @classmethod
    def open_or_begin(cls, project: OpenProject, lead_id: int) -> Self:
        with _ONE_TAB_AT_A_TIME:
            return cls.open_for(project, lead_id) or cls._begin(project, lead_id)

    @classmethod
    def admit(cls, project: OpenProject, name: str, size: int) -> Path:
        """Refuses a file before it is sent, or says where to write it meanwhile."""
        if not 0 < size <= MAX_UPLOAD_BYTES:
            raise DebrislabError(f"{name} is empty, or above the {MAX_UPLOAD_BYTES >> 30} GB of an upload.")
        cls._check_name(name)
        require_room(project.folder, size)
        (project.folder / cls.ROOT).mkdir(exist_ok=True)
        return partial_path(project.folder / cls.ROOT / "arriving")

    @classmethod
    def take(cls, project: OpenProject, lead_id: int, name: str, arrived: Path) -> Path:
        """Moves a whole file to its place, which is returned. It replaces nothing."""
        sync_file(arrived)
        with _ONE_TAB_AT_A_TIME:
            upload = cls.open_or_begin(project, lead_id)
            target = upload._place_for(safe_file_name(name))
            if not target.exists():
                return arrived.rename(target)
        if not filecmp.cmp(arrived, target, shallow=False):
            raise DebrislabError(
                f"Another {name} is in this upload. Remove that one to replace it, or {cls.IF_IN_TWICE}."
            )
        return target

    @classmethod
    def _begin(cls, project: OpenProject, lead_id: int) -> Self:
        upload = cls(project, new_batch())
        upload.files_folder.mkdir(parents=True)
        (upload.folder / f".open-{lead_id}").touch()
        return upload

    def files(self) -> list[Path]:
        return sorted(self.files_folder.glob("[!.]*"))

    def drop(self, files: Iterable[Path]) -> None:
        """The upload ends with its last file."""
        with _ONE_TAB_AT_A_TIME:
            for path in files:
                path.unlink(missing_ok=True)
            if not self.files():
                shutil.rmtree(self.folder, ignore_errors=True)

    @staticmethod
    @abstractmethod
    def _check_name(name: str) -> None: ...

    def _place_for(self, name: str) -> Path:
        return self.files_folder / name
