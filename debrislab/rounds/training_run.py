"""The files of the retrain that is under way, or that was stopped."""

from contextlib import suppress

from debrislab.project.opening import OpenProject
from imagery.files.atomic import remove_whole
from training.model_card import Validation, read_history


class TrainingRun:
    def __init__(self, project: OpenProject) -> None:
        self._folder = project.folder / "training-run"
        self.dataset = self._folder / "dataset"
        self.work = self._folder / "work"

    @property
    def can_resume(self) -> bool:
        return self.dataset.is_dir()

    @property
    def history(self) -> tuple[Validation, ...]:
        return read_history(self.work)

    def discard(self) -> None:
        with suppress(PermissionError):  # Windows, while a page reads the history. The next run clears it.
            remove_whole(self._folder)
