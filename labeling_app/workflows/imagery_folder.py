"""The one folder that a browser may read imagery from, and upload to."""

import re
import shutil
from collections import Counter
from pathlib import Path

from consensus.errors import DebrislabError
from imagery.ingest import IMAGE_SUFFIXES, SIDECAR_SUFFIXES, find_imagery
from imagery.names import safe_file_name
from labeling_app.workflows.project import Project

MAX_UPLOAD_BYTES = 20 * 2**30
SPARE_DISK_BYTES = 2**30  # A full disk would stop people's answers from being saved.
MAX_LISTED_FILES = 2000


def _roots(project: Project) -> dict[str, Path]:
    """Uploads stay in the project, as the imagery folder may be read-only."""
    chosen = Path(project.settings.server.imagery_folder).expanduser()
    return {"imagery": project.folder / chosen, "uploads": project.folder / "uploads"}


def imagery_folder(project: Project) -> Path:
    return _roots(project)["imagery"]


def imagery_choices(project: Project) -> dict[str, Path]:
    """What can be ingested, by the label to show: folders first, then single files."""
    folders: dict[str, Path] = {}
    files: dict[str, Path] = {}
    for label, root in _roots(project).items():
        found = [file.relative_to(root) for file in find_imagery([root])[0]]
        sizes = Counter(folder for file in found for folder in file.parents)
        for folder in sorted(sizes):
            folders[f"{Path(label, folder).as_posix()}/ ({sizes[folder]:,} in all)"] = root / folder
        files |= {Path(label, file).as_posix(): root / file for file in found[:MAX_LISTED_FILES]}
    return folders | files


def upload_folder(project: Project, batch: str) -> Path:
    """Files sent together share a folder, so that sidecars lie beside their image."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d-[0-9a-f]{8}", batch):
        raise DebrislabError(
            "That is not an upload of this page. Reload the page and choose the files again."
        )
    return _roots(project)["uploads"] / batch


def upload_target(project: Project, batch: str, name: str, size: int) -> Path:
    target = upload_folder(project, batch) / safe_file_name(name)
    if not target.name.lower().endswith((*IMAGE_SUFFIXES, *SIDECAR_SUFFIXES)):
        raise DebrislabError(f"{name} is no image or sidecar. Upload GeoTIFF, PNG or JPEG files, unzipped.")
    if target.exists():
        raise DebrislabError(f"{name} is in this upload twice. Upload files of the same name separately.")
    if not 0 < size <= MAX_UPLOAD_BYTES:
        raise DebrislabError(
            f"{name} is empty or above {MAX_UPLOAD_BYTES >> 30} GB. Use the imagery folder for it."
        )
    if shutil.disk_usage(project.folder).free < size + SPARE_DISK_BYTES:
        raise DebrislabError(f"The project's disk has no room for {name}. Free some space first.")
    target.parent.mkdir(parents=True, exist_ok=True)
    return target
