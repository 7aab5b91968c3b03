"""A project's index, and how far it has come. The server asks, so nothing here loads torch."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from filelock import FileLock, Timeout

from db.tiles.survey import count_and_newest
from debrislab.project.opening import OpenProject
from debrislab.search.index_file import IndexFile
from imagery.files.atomic import write_whole

DECIDE_LOOKS = {"backbone", "blocks", "pixel_mean", "pixel_std", "resize"}


@dataclass(frozen=True)
class IndexProgress:
    indexed: int
    tiles: int
    is_whole: bool


class SurveyIndex:
    """All of it is in the cache, which no backup holds and anyone may delete."""

    def __init__(self, project: OpenProject) -> None:
        self._project, self._folder = project, project.cache_folder / "index"
        self.file = IndexFile(self._folder / "looks.bin")

    def writing(self) -> FileLock:
        return FileLock(self._project.folder / "jobs" / "index.lock")

    def subject(self) -> str:
        """Changes whenever there may be something new to index. Quick, however many tiles there are."""
        with self._project.store.read() as session:
            tiles = count_and_newest(session)
        settings = self._project.settings.training.model_dump_json(include=DECIDE_LOOKS)
        return f"{tiles} {self.note('pictures')} {settings}"

    def note_new_pictures(self) -> None:
        """Of tiles that were there before."""
        self.write_note("pictures", secrets.token_hex(8))

    def note_whole(self, subject: str) -> None:
        self.write_note("whole", f"{self.file.size()} {subject}")

    def progress(self) -> IndexProgress:
        with self._project.store.read() as session:
            tiles, _ = count_and_newest(session)
        size = self.file.size()
        is_whole = not tiles or self.note("whole") == f"{size} {self.subject()}"
        return IndexProgress(tiles if is_whole else min(size, tiles), tiles, is_whole)

    def ask_for(self, tile_ids: Iterable[int]) -> None:
        """Someone waits for these, so they come next."""
        self.write_note("asked", " ".join(map(str, tile_ids)))

    def asked_for(self) -> list[int]:
        return [int(word) for word in self.note("asked").split() if word.isdecimal()]

    def note(self, name: str) -> str:
        try:
            return (self._folder / f"{name}.txt").read_text("utf-8")
        except (OSError, ValueError):
            return ""

    def write_note(self, name: str, text: str) -> None:
        with suppress(PermissionError):  # Windows, while the server reads it.
            write_whole(self._folder / f"{name}.txt", text.encode())


def is_due(project: OpenProject) -> bool:
    """Not while a command is at it."""
    index = SurveyIndex(project)
    if index.progress().is_whole:
        return False
    try:
        with index.writing().acquire(timeout=0):
            return True
    except Timeout:
        return False


def index_progress(project: OpenProject) -> IndexProgress:
    return SurveyIndex(project).progress()
