"""Files on this computer: on a disk, or in an archive there."""

import hashlib
import os
import zlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from imagery.ingest.archives import Archive, Member, is_archive_name, open_archive
from imagery.ingest.byte_files import DiskFile
from imagery.ingest.errors import damaged
from imagery.ingest.waiting import report

LocalFile = DiskFile | Member

HASH_STEP_BYTES = 2**20
SLOW_TO_HASH_BYTES = 2 * 10**9


def file_on_disk(path: Path) -> Path | None:
    """The file itself, or the archive that `path` leads into."""
    # Path's own test raises if a name is too long.
    places = (path, *(parent for parent in path.parents if is_archive_name(parent.name)))
    return next(filter(os.path.isfile, places), None)


def archive_around(path: Path) -> Archive | None:
    outermost = file_on_disk(path)
    return open_archive(outermost) if outermost and is_archive_name(outermost.name) else None


def open_local(path: Path) -> LocalFile:
    """Raises `OSError`, or `UnreadableRaster` for a bad archive."""
    if (archive := archive_around(path)) is None:
        return DiskFile(path)
    folder = archive.folder(path.parent)
    if folder is None or path.name not in folder.files:
        raise FileNotFoundError(2, "its archive holds no such file", str(path))
    return folder.files[path.name]


def files_beside(path: Path, names: Iterable[str]) -> dict[str, LocalFile]:
    """Those of `names` that lie in the same folder, whatever the case of their suffixes."""
    if archive := archive_around(path):
        folder = archive.folder(path.parent)
        members = folder.in_any_case if folder else {}
        return {name: members[name.lower()] for name in names if name.lower() in members}
    cased = ((name, one) for name in names for one in (_with_upper_suffix(name), name))
    return {name: DiskFile(path.with_name(one)) for name, one in cased if os.path.isfile(path.with_name(one))}  # noqa: PTH113


def _with_upper_suffix(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return f"{stem}{dot}{suffix.upper()}"


def mask_beside(path: Path) -> LocalFile | None:
    return next(iter(files_beside(path, [f"{path.name}.msk"]).values()), None)


def content_hash(file: LocalFile) -> str:
    """SHA-256, the same for a file in an archive as for that file unpacked."""
    digest, crc = hashlib.sha256(), 0
    expected_crc = file.crc if isinstance(file, Member) else None
    for start in range(0, file.size, HASH_STEP_BYTES):
        if file.size > SLOW_TO_HASH_BYTES and start % (64 * HASH_STEP_BYTES) == 0:
            report(f"Reading {file.path.name} (MB)", start // 10**6, file.size // 10**6)
        digest.update(content := file.fetch(start, HASH_STEP_BYTES))
        if expected_crc is not None:
            crc = zlib.crc32(content, crc)
    if expected_crc not in (None, crc):
        raise damaged(file.path, "it fails its archive's checksum")
    return digest.hexdigest()


@lru_cache(maxsize=4096)
def hash_once(path: Path, version: str) -> str:
    """A copied project's files all have new dates, and each may be opened many times."""
    return content_hash(open_local(path))


def mask_hash(path: Path) -> str:
    """Empty if the image has no `.msk` sidecar."""
    mask = mask_beside(path)
    return hash_once(mask.path.absolute(), f"{mask.version} {mask.size}") if mask else ""
