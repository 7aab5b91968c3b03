"""The SHA256SUMS file of a model or dataset folder, by which `check` names what has changed in it."""

from pathlib import Path

from imagery.dataset.links import LINKS, linked_files
from imagery.files.atomic import write_whole
from imagery.files.hashes import file_hash

CHECKSUMS_FILE = "SHA256SUMS"


def record_checksums(folder: Path) -> None:
    """In the form that `sha256sum --check` reads. A training set's are those of the folder written whole."""
    own = (path for path in folder.rglob("*") if path.is_file() and path.name not in (CHECKSUMS_FILE, LINKS))
    files = {path.relative_to(folder).as_posix(): path for path in own} | linked_files(folder)
    lines = (f"{file_hash(files[name])}  {name}\n" for name in sorted(files, key=Path))
    write_whole(folder / CHECKSUMS_FILE, "".join(lines).encode())


def read_checksums(folder: Path) -> dict[str, str]:
    """By path within the folder. Raises OSError or ValueError."""
    lines = (folder / CHECKSUMS_FILE).read_text(encoding="utf-8").rstrip("\n").split("\n")
    return {name: digest for digest, name in (line.split("  ", 1) for line in lines)}
