"""Which of the files that a user points at are imagery."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

IMAGE_SUFFIXES = (".tif", ".tiff", ".jpg", ".jpeg", ".png", ".jp2", ".webp", ".bmp")
SIDECAR_SUFFIXES = (".tfw", ".tifw", ".jgw", ".jpgw", ".pgw", ".pngw", ".j2w", ".bpw", ".wld", ".prj", ".xml")
"""Files that say where the image of the same name lies. `.xml` stands for `.aux.xml`."""

_JUNK_NAMES = ("__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information")
_JUNK_SUFFIXES = (".ovr", ".msk", ".aux", ".rrd")
# A dataset folder also holds masks and prompts, and a project its own tiles. Each is known by one file.
_IMAGERY_WITHIN = {"tiles.csv": ("images",), "debrislab.toml": ("imagery", "uploads")}


def find_imagery(paths: Sequence[Path]) -> tuple[list[Path], list[str]]:
    """The image files at or under `paths`, each once, and a message for each path that gave none."""
    found: dict[Path, Path] = {}
    messages: list[str] = []
    beside_images: list[str] = []
    for path in paths:
        nothing = f"{path} holds no imagery. Give {', '.join(IMAGE_SUFFIXES)} files, or a folder of them."
        if not path.exists():
            messages.append(f"{path} does not exist. Check the path.")
        elif files := list(_walk(path, messages)) if path.is_dir() else [path] * _is_image(path):
            for file in files:
                found.setdefault(file.resolve(), file)
        elif path.is_file() and (_is_junk(path.name) or path.suffix.lower() in SIDECAR_SUFFIXES):
            beside_images.append(nothing)
        else:
            messages.append(nothing)
    # `ingest folder/*` names sidecars and junk too, which is no fault if it also names images.
    return list(found.values()), messages if found else messages + beside_images


def _walk(folder: Path, messages: list[str]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        messages.append(f"{error.filename} cannot be read ({error.strerror}). Check its permissions.")

    for parent, folders, names in os.walk(folder, onerror=note):
        folders[:] = sorted(name for name in folders if not _is_junk(name))
        for marker, wanted in _IMAGERY_WITHIN.items():
            if marker in names:
                folders[:] = [name for name in folders if name in wanted]
        yield from filter(_is_image, (Path(parent, name) for name in sorted(names)))


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not _is_junk(path.name)


def _is_junk(name: str) -> bool:
    return name.startswith(".") or name.lower() in _JUNK_NAMES or name.lower().endswith(_JUNK_SUFFIXES)
