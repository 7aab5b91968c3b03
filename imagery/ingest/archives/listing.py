"""An archive, and the archives in it, as a tree of folders."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from imagery.ingest.archives.members import MAX_ENTRIES, UNPACK_IT, Member, entries_in, too_many_entries
from imagery.ingest.byte_files import DiskFile
from imagery.ingest.errors import UnreadableRaster

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")
MAX_NESTING = 3
"""Archives within one another, the outermost included."""
MAX_FOLDER_DEPTH = 32
MAX_NAME_LENGTH = 1000
MAX_PACKING_RATIO = 200
FREELY_PACKED_BYTES = 2 * 10**9
"""An archive that unpacks to less may be packed at any ratio: a blank image shrinks a thousandfold."""
REMEMBERED_ARCHIVES = 256

# On Windows, a part such as `C:` would start a new path.
_UNFIT_IN_A_NAME = re.compile("[:\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def is_archive_name(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


@dataclass
class Folder:
    folders: dict[str, "Folder"] = field(default_factory=dict)
    files: dict[str, Member] = field(default_factory=dict)
    fault: UnreadableRaster | None = None
    """Of an inner archive that cannot be read."""

    @cached_property
    def in_any_case(self) -> dict[str, Member]:
        return {name.lower(): member for name, member in self.files.items()}


class _OverLimit(UnreadableRaster):
    """It ends the outermost archive, wherever in it the limit is reached."""


class Archive:
    def __init__(self, path: Path) -> None:
        self._file = DiskFile(path)
        self._entries_left = MAX_ENTRIES
        self._most_bytes = max(FREELY_PACKED_BYTES, MAX_PACKING_RATIO * self._file.size)
        self._bytes = 0
        self._root = self._list(self._file, nesting=1)

    def folder(self, path: Path) -> Folder | None:
        found: Folder | None = self._root
        for name in path.absolute().relative_to(self._file.path).parts:
            found = found and found.folders.get(name)
        return found

    def walk(self, path: Path) -> Iterator[tuple[Path, Folder, list[str]]]:
        """Like `os.walk`, it enters only those folders whose names the caller leaves in the list."""
        if folder := self.folder(path):
            names = list(folder.folders)
            yield path, folder, names
            for name in names:
                yield from self.walk(path / name)

    def _list(self, file: DiskFile | Member, nesting: int) -> Folder:
        root, inner = Folder(), []
        for entry in entries_in(file.path, file.fetch, file.size):
            parts = self._parts(entry.name)
            self._count(entry.size)
            if entry.content is None or not parts:
                continue
            folder = self._folder_for(root, parts[:-1])
            path = file.path.joinpath(*parts)
            member = Member(path, entry.size, file.version, entry.crc, entry.content)
            folder.files[path.name] = member  # Of two with one name the later counts, as in unpacking.
            if is_archive_name(path.name) and not path.name.startswith("."):
                inner.append((folder, member))
        for folder, member in inner:
            folder.files.pop(member.path.name, None)
            folder.folders[member.path.name] = self._list_inner(member, nesting + 1)
        return root

    def _list_inner(self, member: Member, nesting: int) -> Folder:
        if nesting > MAX_NESTING:
            raise self._over(f"nests archives over {MAX_NESTING} deep")
        try:
            return self._list(member, nesting)
        except _OverLimit:
            raise
        except UnreadableRaster as error:
            return Folder(fault=error)

    def _folder_for(self, folder: Folder, names: list[str]) -> Folder:
        for name in names:
            if name not in folder.folders:
                self._count(0)
                folder.folders[name] = Folder()
            folder = folder.folders[name]
        return folder

    def _parts(self, name: str) -> list[str]:
        """They name a place inside the archive, whatever the entry's name."""
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
        if len(parts) > MAX_FOLDER_DEPTH or len(name) > MAX_NAME_LENGTH:
            raise self._over(f"has a path of over {MAX_FOLDER_DEPTH} folders or {MAX_NAME_LENGTH:,} letters")
        return ["__" if part == ".." else _UNFIT_IN_A_NAME.sub("_", part) for part in parts]

    def _count(self, size: int) -> None:
        self._entries_left -= 1
        self._bytes += size
        if self._entries_left < 0:
            raise _OverLimit(self._file.path, too_many_entries(self._file.path).fault)
        if self._bytes > self._most_bytes:
            raise self._over(f"unpacks to over {self._most_bytes / 10**9:,.0f} GB, for its size")

    def _over(self, fault: str) -> _OverLimit:
        return _OverLimit(self._file.path, f"{fault}, the limit. If you trust it: {UNPACK_IT.lower()}")


def open_archive(path: Path) -> Archive:
    """Raises `UnreadableRaster` or `OSError`. A listing is kept, since a .tar.gz is read through for it."""
    status = path.stat()
    listed = _listed(path.absolute(), status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
    if isinstance(listed, str):
        raise UnreadableRaster(path, listed)
    return listed


@lru_cache(REMEMBERED_ARCHIVES)
def _listed(path: Path, *identity: int) -> Archive | str:
    """Or its fault, which may take as long to find."""
    try:
        return Archive(path)
    except UnreadableRaster as error:
        return error.fault
