"""The one folder that a browser may read imagery from, and upload to."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from consensus.errors import DebrislabError
from debrislab.project.opening import OpenProject
from debrislab.project.uploads import Upload
from imagery.files.names import safe_file_name
from imagery.ingest import IMAGE_SUFFIXES, SIDECAR_SUFFIXES, find_imagery
from imagery.ingest.archives import ARCHIVE_SUFFIXES

MAX_LISTED_FILES = 2000


def imagery_roots(project: OpenProject) -> dict[str, Path]:
    """Uploads stay in the project, as the imagery folder may be read-only."""
    chosen = os.path.expanduser(project.settings.server.imagery_folder)  # noqa: PTH111 (Path's own may raise.)
    return {"imagery": project.folder / chosen, "uploads": project.folder / ImageryUpload.ROOT}


def imagery_folder(project: OpenProject) -> Path:
    return imagery_roots(project)["imagery"]


def imagery_choices(project: OpenProject) -> dict[str, Path]:
    """What can be ingested, by the label to show: folders first, then single files.

    An archive is one file: only a job opens it, since that can take minutes.
    """
    folders: dict[str, Path] = {}
    files: dict[str, Path] = {}
    for label, root in imagery_roots(project).items():
        found = [file.relative_to(root) for file in find_imagery([root], open_archives=False)[0]]
        sizes = Counter(folder for file in found for folder in file.parents)
        for folder in sorted(sizes):
            folders[f"{Path(label, folder).as_posix()}/ ({sizes[folder]:,} in all)"] = root / folder
        files |= {Path(label, file).as_posix(): root / file for file in found[:MAX_LISTED_FILES]}
    return folders | files


class ImageryUpload(Upload):
    """It is open until it is ingested. Its files then stay, as the event's sources."""

    ROOT = "uploads"
    IF_IN_TWICE = "ingest these first"

    def close(self, lead_id: int) -> None:
        """Sidecars that still lack their image go on to the next upload."""
        (self.folder / f".open-{lead_id}").unlink(missing_ok=True)
        for sidecar in self.lone_sidecars():
            sidecar.rename(self.open_or_begin(self.project, lead_id).folder / sidecar.name)

    def lone_sidecars(self) -> list[Path]:
        """Its sidecars whose image is not in it."""
        return [
            path for path in self.files() if _is_sidecar(path.name) and not _has_image(self.folder, path.name)
        ]

    def earlier_with_image(self, sidecar: str) -> list[Path]:
        """The other uploads that hold an image of that sidecar's name."""
        others = set(self.folder.parent.glob("[!.]*/")) - {self.folder}
        return sorted(folder for folder in others if _has_image(folder, sidecar))

    def hand_over(self, sidecars: Sequence[Path], folder: Path) -> None:
        """To an earlier upload, in place of its own."""
        for path in sidecars:
            with suppress(FileNotFoundError):
                path.replace(folder / path.name)
        self.drop([])

    def _place_for(self, name: str) -> Path:
        """A late sidecar joins its image, unless it may as well be of another flight with the same names."""
        if _is_sidecar(name) and not _has_image(self.folder, name):
            match self.earlier_with_image(name):
                case [folder] if not (folder / name).exists():
                    return folder / name
        return self.folder / name

    @staticmethod
    def _check_name(name: str) -> None:
        if not safe_file_name(name).lower().endswith((*IMAGE_SUFFIXES, *SIDECAR_SUFFIXES, *ARCHIVE_SUFFIXES)):
            raise DebrislabError(
                f"{name} is no image, sidecar or archive. "
                "Upload GeoTIFF, PNG or JPEG files, or a zip or tar archive of them."
            )


def _is_sidecar(name: str) -> bool:
    return name.lower().endswith(SIDECAR_SUFFIXES)


def _has_image(folder: Path, sidecar: str) -> bool:
    """a.tif has a.tfw, a.prj, a.aux.xml, a.tif.aux.xml and a.tif.msk."""
    stem = re.sub(r"(\.aux)?\.[^.]*$", "", sidecar, flags=re.IGNORECASE)
    suffixes = [""] if stem.lower().endswith(IMAGE_SUFFIXES) else IMAGE_SUFFIXES
    return any(
        (folder / f"{stem}{cased}").is_file() for suffix in suffixes for cased in (suffix, suffix.upper())
    )
