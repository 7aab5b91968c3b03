"""Which of the files that a user points at are imagery."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from imagery.ingest.archives import ARCHIVE_SUFFIXES, is_archive_name
from imagery.ingest.errors import UnreadableRaster, unreadable
from imagery.ingest.local import archive_around, open_local

IMAGE_SUFFIXES = (".tif", ".tiff", ".jpg", ".jpeg", ".png", ".jp2", ".webp", ".bmp")
_WORLD_FILE_SUFFIXES = (".tfw", ".tifw", ".jgw", ".jpgw", ".pgw", ".pngw", ".j2w", ".bpw", ".wld")
SIDECAR_SUFFIXES = (*_WORLD_FILE_SUFFIXES, ".prj", ".xml", ".msk")
"""Files that tell of the image of the same name. `.xml` stands for `.aux.xml`."""
MAP_BLOCKS_FOLDER = ".debrislab-blocks"
"""Marks the folder of a map, whose `debris.tif` would otherwise pass for the newest flight.

A map that was handed on without it is known by its `debris.gpkg`.
"""

_UNREAD_SUFFIXES = (".sid", ".ecw", ".img", ".ntf", ".heic")
_JUNK_NAMES = ("__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information")
_JUNK_SUFFIXES = (".ovr", ".aux", ".rrd")
# A dataset folder and a CVAT export also hold masks, and a project its own tiles. Each is known by one file.
_IMAGERY_WITHIN = {
    "tiles.csv": ("images",),
    "labelmap.txt": ("JPEGImages",),
    "debrislab.toml": ("imagery", "uploads"),
}
_UNDECODED_BYTE = re.compile("[\ud800-\udfff]")


def find_imagery(paths: Sequence[Path], *, open_archives: bool = True) -> tuple[list[Path], list[str]]:
    """The image files at or under `paths`, each once, and a message for each path or image left out.

    Archives that are not opened are listed in place of their images.
    """
    found: dict[str, Path] = {}
    messages: list[str] = []
    beside_images: list[str] = []
    for path in paths:
        nothing = (
            f"{path} holds no imagery. Give {', '.join(IMAGE_SUFFIXES)} files, or a folder or "
            f"{', '.join(ARCHIVE_SUFFIXES)} archive of them."
        )
        said_before = len(messages)
        # Path's own tests raise if the name is too long.
        files = list(_in_folder(path, messages)) if os.path.isdir(path) else [path]  # noqa: PTH112
        if open_archives:
            # Loose files first: of two copies, the first is the one that is read.
            files.sort(key=lambda file: is_archive_name(file.name))
            files = [image for file in files for image in _images_at(file, messages, given=file == path)]
        for file in (files := [file for file in files if _is_image(file) or is_archive_name(file.name)]):
            found.setdefault(os.path.realpath(file), file)
        if not files and len(messages) == said_before:
            is_beside = _is_junk(path.name) or path.name.lower().endswith(
                (*SIDECAR_SUFFIXES, *ARCHIVE_SUFFIXES)
            )
            (beside_images if is_beside and os.path.isfile(path) else messages).append(nothing)  # noqa: PTH113
    faults = {file: _fault(file) for file in found.values()}
    messages += [f"{file} {fault}" for file, fault in faults.items() if fault]
    # `ingest folder/*` names sidecars, zipped indexes and junk too: no fault if it also names images.
    messages += [] if found else beside_images
    readable = [file for file, fault in faults.items() if not fault]
    return readable, [_UNDECODED_BYTE.sub("?", message) for message in messages]


def _in_folder(folder: Path, messages: list[str]) -> Iterator[Path]:
    """Its images and archives."""

    def note(error: OSError) -> None:
        messages.append(f"{error.filename} cannot be read ({error.strerror}). Check its permissions.")

    walked = set()
    for parent, folders, names in os.walk(folder, onerror=note, followlinks=True):
        if (real := Path(parent).resolve()) in walked:
            folders.clear()
            continue
        walked.add(real)
        yield from _sift(Path(parent), folders, names)


def _images_at(path: Path, messages: list[str], *, given: bool) -> Iterator[Path]:
    """The file itself, or the images in an archive, or in a folder in one."""
    try:
        archive = archive_around(path)
        if archive and archive.folder(path):
            for parent, folder, folders in archive.walk(path):
                messages += [str(folder.fault)] if folder.fault else []
                yield from _sift(parent, folders, folder.files)
        elif not given or (open_local(path) if archive else os.path.exists(path)):  # noqa: PTH110
            yield path
        else:
            raise FileNotFoundError
    except FileNotFoundError:
        messages.append(f"{path} does not exist. Check the path.")
    except OSError as error:
        messages.append(str(unreadable(path, error)))
    except UnreadableRaster as error:
        messages.append(str(error))


def _sift(parent: Path, folders: list[str], names: Collection[str]) -> list[Path]:
    """The images and archives among `names`. It leaves in `folders` those that are to be searched."""
    is_map = MAP_BLOCKS_FOLDER in folders or "debris.gpkg" in names
    files = [parent / name for name in sorted(names) if not (is_map and name == "debris.tif")]
    archives = [file for file in files if is_archive_name(file.name) and not _is_junk(file.name)]
    folders[:] = sorted(name for name in folders if not _is_junk(name))
    for marker, wanted in _IMAGERY_WITHIN.items():
        if marker in names:
            folders[:], archives = [name for name in folders if name in wanted], []
    return [*filter(_is_image, files), *archives]


def _fault(file: Path) -> str | None:
    if file.suffix.lower() in _UNREAD_SUFFIXES:
        return "is in a format that is not read. Convert it to GeoTIFF or JPEG."
    if _UNDECODED_BYTE.search(os.path.realpath(file) + str(file)):
        return "has a name, or lies in a folder with a name, that is not valid Unicode. Rename it."
    return None


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in (*IMAGE_SUFFIXES, *_UNREAD_SUFFIXES) and not _is_junk(path.name)


def _is_junk(name: str) -> bool:
    return name.startswith(".") or name.lower() in _JUNK_NAMES or name.lower().endswith(_JUNK_SUFFIXES)
