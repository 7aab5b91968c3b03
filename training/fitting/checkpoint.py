"""A run's state in its work folder, from which it goes on after a kill."""

import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from imagery.files.atomic import remove_abandoned, whole_file
from training.model_card import Validation, write_history

FORMAT_VERSION = 2

State = dict[str, Any]


class Checkpoint:
    """Keeps nothing without a folder. `identity` is a hash of all that decides the run's result."""

    def __init__(self, work_dir: Path | None, identity: str) -> None:
        # Named by identity, so that a run with a mistyped option doesn't overwrite hours of another.
        self._path = work_dir and work_dir / f"checkpoint-{FORMAT_VERSION}-{identity[:20]}.pt"

    def read(self) -> State | None:
        """None where there is none, or it is damaged: the run then starts over, to the same result."""
        if self._path:
            with suppress(OSError, RuntimeError, EOFError, pickle.UnpicklingError):
                return dict(torch.load(self._path, map_location="cpu", weights_only=True))
        return None

    def write(self, state: State) -> None:
        if self._path:
            # Straight to the file: with an encoder's blocks, a copy in memory would be most of a gigabyte.
            with whole_file(self._path) as partial, partial.open("wb") as file:
                try:
                    torch.save(state, file)
                except RuntimeError as error:  # How torch tells of a full disk.
                    raise error.__context__ or error from None

    def show(self, history: list[Validation]) -> None:
        if self._path:
            # Windows refuses to replace a file while a page reads it. The next validation writes it again.
            with suppress(PermissionError):
                write_history(history, self._path.parent)

    def discard(self) -> None:
        """Once the model is saved."""
        if self._path:
            for path in self._path.parent.glob("checkpoint-*.pt"):
                path.unlink(missing_ok=True)
            remove_abandoned(self._path.parent, after_seconds=0)
