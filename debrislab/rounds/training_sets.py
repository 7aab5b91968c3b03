"""The dataset that each model was trained on. A picture is stored once, however many of them show it.

A tile's picture is the tile's own file. Masks and visual prompts lie in one folder, named by their bytes.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from consensus.errors import DebrislabError
from db.models.catalogue import get_model
from debrislab.backup.checksums import CHECKSUMS_FILE, read_checksums
from debrislab.backup.layout import belongs_in_backup
from debrislab.project.files import tile_file
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_models
from debrislab.rounds.model_files import DATASETS, bytes_in, training_set_folder, was_moved_away
from debrislab.transfer.choosing import ExportResult
from debrislab.transfer.exporting import export_dataset, folder_or_archive
from imagery.dataset.layout import IMAGES
from imagery.dataset.links import SHARED, linked_files, read_links, write_links
from imagery.files.atomic import whole_folder, write_whole
from imagery.files.disk_space import require_room
from imagery.images import Picture, picture_hash, read_picture
from imagery.progress import Progress, silent

REMEDY = "Check the project, and copy what is named back from a backup."


def freeze_training_set(project: OpenProject, out: Path, progress: Progress) -> ExportResult:
    """Of the tiles that are complete now. `out` lies two folders deep in the project."""
    return export_dataset(project, out, share=partial(_share, project), progress=progress)


def _shared_file(sha256: str) -> str:
    return f"{SHARED}/{sha256[:2]}/{sha256}.png"


def _share(project: OpenProject, png: bytes, tile: Picture | None) -> str:
    def holds_it(name: str) -> bool:
        return (project.folder / name).is_file() and (project.folder / name).read_bytes() == png

    # Another zlib gives the same pixels other bytes, and a dataset's hash is of the bytes.
    if tile and holds_it(name := tile_file(picture_hash(tile))):
        return name
    if not holds_it(name := _shared_file(hashlib.sha256(png).hexdigest())):
        write_whole(project.folder / name, png)
    return name


def export_training_set(project: OpenProject, model_id: int, out: Path, progress: Progress = silent) -> None:
    """As an ordinary dataset folder, or an archive of one, with the very bytes that were trained on."""
    with project.store.read() as session:
        model = get_model(session, model_id)
    folder = training_set_folder(project.folder, model)
    if folder is None:
        how = "imported" if model.imported else "fitted as a live model"
        raise DebrislabError(f"Model {model_id} was {how}, so the project has no training set of it.")
    if was_moved_away(project.folder, model):
        raise DebrislabError(
            f"The training set of model {model_id} was moved away from {folder}. Put it back."
        )
    linked, checksums = linked_files(folder), _checksums(folder)
    sources = {name: linked.get(name, folder / name) for name in checksums}
    require_room(out, sum(map(bytes_in, sources.values())))
    with folder_or_archive(out, progress) as target, whole_folder(target) as whole:
        for done, (name, source) in enumerate(sources.items()):
            progress("Writing the dataset", done, len(sources))
            (whole / name).parent.mkdir(parents=True, exist_ok=True)
            (whole / name).write_bytes(_verified(source, checksums[name]))
        (whole / CHECKSUMS_FILE).write_bytes((folder / CHECKSUMS_FILE).read_bytes())


def _checksums(folder: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        checksums = read_checksums(folder)
        if all(belongs_in_backup(f"{DATASETS}/{name}") for name in checksums):
            return checksums
    raise DebrislabError(f"{folder / CHECKSUMS_FILE} is missing or damaged. {REMEDY}")


def _verified(path: Path, sha256: str) -> bytes:
    with suppress(OSError):
        if hashlib.sha256(content := path.read_bytes()).hexdigest() == sha256:
            return content
    raise DebrislabError(f"{path} is missing, or was changed after the model was trained. {REMEDY}")


def sets_with_copies(project: OpenProject) -> dict[int, Path]:
    """By model id, the oldest first: those that an older debrislab wrote, with a copy of every picture."""
    folders = {
        model.id: training_set_folder(project.folder, model)
        for model in reversed(project_models(project))
        if not model.shares_pictures
    }
    return {
        key: folder
        for key, folder in folders.items()
        if folder and folder.is_dir() and not folder.is_symlink()
    }


def bytes_in_copies(project: OpenProject, folders: Sequence[Path]) -> int:
    """What `compact` would free, if the images are still as their tiles."""
    size, staying = 0, set()
    for folder in folders:
        with suppress(DebrislabError):
            for name, sha256 in _pictures(folder).items():
                is_known = sha256 in staying or (project.folder / _shared_file(sha256)).exists()
                if is_known or name.startswith(f"{IMAGES}/"):
                    size += bytes_in(folder / name)
                staying.add(sha256)
    return size


def _pictures(folder: Path) -> dict[str, str]:
    return {name: sha256 for name, sha256 in _checksums(folder).items() if name.endswith(".png")}


class Compactor:
    """Turns copies into links. Each step can be cut short, and a file that someone changed or added stays."""

    def __init__(self, project: OpenProject, progress: Progress) -> None:
        self._project, self._progress = project, progress
        self._places: dict[str, str] = {}

    def compact(self, model_id: int, folder: Path) -> int:
        """Returns the bytes freed."""
        pictures, begun, links, freed = _pictures(folder), read_links(folder), {}, 0
        for done, (name, sha256) in enumerate(pictures.items()):
            self._progress(f"Compacting the training set of model {model_id}", done, len(pictures))
            if name in begun and not (folder / name).exists():
                links[name] = begun[name]
                continue
            content = _verified(folder / name, sha256)
            freed += len(content)
            if sha256 not in self._places:
                was_shared = (self._project.folder / _shared_file(sha256)).exists()
                tile = read_picture(folder / name) if name.startswith(f"{IMAGES}/") else None
                self._places[sha256] = _share(self._project, content, tile)
                if self._places[sha256].startswith(SHARED) and not was_shared:
                    freed -= len(content)
            links[name] = self._places[sha256]
        write_links(folder, links)
        for name in links:
            (folder / name).unlink(missing_ok=True)
        for emptied in sorted({parent for name in links for parent in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):
                (folder / emptied).rmdir()
        return freed
