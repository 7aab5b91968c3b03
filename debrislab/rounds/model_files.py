"""Where a project keeps its models and their training sets."""

import os
from contextlib import suppress
from pathlib import Path

from db.schema.tables import Model
from imagery.dataset.links import LINKS, SHARED

MODELS, DATASETS = "models", "datasets"


def own_folder(project_folder: Path, top: str, recorded: str) -> Path | None:
    """By its name alone: a row holds another computer's whole path where `top` was a link."""
    name = Path(recorded).name
    return None if name in ("", "..", Path(SHARED).name) else project_folder / top / name


def training_set_folder(project_folder: Path, model: Model) -> Path | None:
    """An imported model has none."""
    return own_folder(project_folder, DATASETS, model.dataset_folder)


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
