"""Label files sent from a browser, which wait in the project until they are imported."""

import hashlib
import json
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from consensus.errors import DebrislabError
from debrislab.project.opening import OpenProject
from debrislab.project.uploads import Upload
from imagery.files.atomic import write_whole
from imagery.files.names import safe_file_name
from imagery.label_formats.class_lists import is_class_list
from imagery.label_formats.mask_images import MASK_SUFFIXES

LABEL_SUFFIXES = (".zip", ".json", ".geojson", *MASK_SUFFIXES)
KEPT_SECONDS = 7 * 24 * 3600
MOST_QUESTIONS = 40
"""Unknown classes, and people, that the page asks about at once."""


@dataclass(frozen=True)
class Questions:
    """What a dry run leaves for the lead to answer."""

    unknown_classes: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    about: str = ""
    """The `listing` of the files that it read."""
    has_empty_frames: bool = False
    has_other_folders: bool = False


def listing(files: Sequence[Path]) -> str:
    """Changes when a file is added, removed or sent anew."""
    facts = []
    for path in files:
        with suppress(FileNotFoundError):
            facts.append((path.name, path.stat().st_size, path.stat().st_mtime_ns))
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


class LabelUpload(Upload):
    ROOT = "imports"
    IF_IN_TWICE = "import these first, or put the folders in a zip"

    def __init__(self, project: OpenProject, batch: str) -> None:
        super().__init__(project, batch)
        self.files_folder = self.folder / "files"

    def questions(self) -> Questions:
        path = self.folder / "questions.json"
        return Questions(**json.loads(path.read_bytes())) if path.is_file() else Questions()

    def ask(self, questions: Questions) -> None:
        write_whole(self.folder / "questions.json", json.dumps(asdict(questions)).encode())

    @staticmethod
    def _check_name(name: str) -> None:
        if not (safe_file_name(name).lower().endswith(LABEL_SUFFIXES) or is_class_list(name)):
            raise DebrislabError(
                f"{name} holds no labels. Upload {', '.join(LABEL_SUFFIXES)} files, and any class list."
            )

    @classmethod
    def _begin(cls, project: OpenProject, lead_id: int) -> Self:
        for folder in (project.folder / cls.ROOT).glob("[!.]*"):
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > KEPT_SECONDS:
                    shutil.rmtree(folder, ignore_errors=True)
        return super()._begin(project, lead_id)
