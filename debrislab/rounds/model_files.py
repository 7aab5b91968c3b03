"""Where a project keeps its models and their training sets."""

import os
from contextlib import suppress
from pathlib import Path

from consensus.errors import DebrislabError
from db.schema.tables import Model
from db.schema.vocabulary import Split
from imagery.dataset.layout import TABLE
from imagery.dataset.links import LINKS, SHARED
from imagery.dataset.table import read_table

MODELS, DATASETS = "models", "datasets"
LIVE_PREFIX = "live-"
LEARNT_FILE = "tiles.txt"
"""A live model has this list of names in place of a training set."""


def own_folder(project_folder: Path, top: str, recorded: str) -> Path | None:
    """By its name alone: a row holds another computer's whole path where `top` was a link."""
    name = Path(recorded).name
    return None if name in ("", "..", Path(SHARED).name) else project_folder / top / name


def training_set_folder(project_folder: Path, model: Model) -> Path | None:
    """An imported model has none, and nor has a live one."""
    return own_folder(project_folder, DATASETS, model.dataset_folder)


def names_learnt(project_folder: Path, model: Model) -> set[str] | None:
    """Of the tiles that it was trained or tuned on. None if that was moved away or is damaged."""
    if model.imported:
        return set()
    if folder := training_set_folder(project_folder, model):
        return names_in(folder)
    with suppress(OSError, ValueError):
        return set((project_folder / model.folder / LEARNT_FILE).read_text(encoding="utf-8").split("\n"))
    return None


def names_in(training_set: Path) -> set[str] | None:
    with suppress(DebrislabError, OSError):
        return {row.name for row in read_table(training_set / TABLE) if row.split != Split.TEST}
    return None


def was_moved_away(project_folder: Path, model: Model) -> bool:
    """People were told to do that with the training sets that held copies of their pictures."""
    folder = training_set_folder(project_folder, model)
    return folder is not None and not model.shares_pictures and not folder.exists()


def recorded_folders(project_folder: Path) -> set[tuple[Path, bool]]:
    """One that is lacking later was deleted or compacted meanwhile, and whoever read it got only a part."""
    folders = (folder for top in (MODELS, DATASETS) for folder in project_folder.glob(f"{top}/[!.]*"))
    return {(folder, (folder / LINKS).exists()) for folder in folders if folder != project_folder / SHARED}


def bytes_in(path: Path) -> int:
    """Of a file or a folder. What a link leads to is not the project's to free."""
    size = 0
    walked = [] if path.is_symlink() else os.walk(path)
    files = [Path(parent, name) for parent, _, names in walked for name in names]
    for file in [path] if path.is_file() else files:
        with suppress(OSError):
            size += file.lstat().st_size
    return size
