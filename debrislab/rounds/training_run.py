"""The files of the retrain that is under way, or that was stopped."""

from contextlib import suppress
from typing import get_args

from debrislab.project.opening import OpenProject
from imagery.files.atomic import remove_whole, write_whole
from training.model_card import Validation, read_history
from training.settings import Preset


class TrainingRun:
    def __init__(self, project: OpenProject) -> None:
        self._folder = project.folder / "training-run"
        self.dataset = self._folder / "dataset"
        self.work = self._folder / "work"

    @property
    def can_resume(self) -> bool:
        return self.dataset.is_dir()

    @property
    def preset(self) -> Preset | None:
        """The one that it was started with, in place of the project's."""
        return next((name for name in get_args(Preset) if (self._folder / name).exists()), None)

    def set_preset(self, preset: Preset | None) -> None:
        for name in get_args(Preset):
            (self._folder / name).unlink(missing_ok=True)
        if preset:
            write_whole(self._folder / preset, b"")

    @property
    def has_checkpoint(self) -> bool:
        return any(self.work.glob("*.pt"))

    @property
    def history(self) -> tuple[Validation, ...]:
        return read_history(self.work)

    def discard(self) -> None:
        with suppress(PermissionError):  # Windows, while a page reads the history. The next run clears it.
            remove_whole(self._folder)
