"""The files that a user points at: alone, in folders or in zip archives.

An archive is read where it lies. Nothing is unpacked, so no name in it can choose a path.
"""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from consensus.errors import DebrislabError
from imagery.ingest.archives.members import zip_name
from imagery.label_formats import limits
from imagery.label_formats.wording import printable

MAX_ZIP_LISTING_BYTES = limits.MAX_FILES * 160
# What zipfile raises for a damaged, encrypted or unusual archive.
_UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, OverflowError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class LabelFile:
    path: PurePosixPath
    """From the folder or archive that was given, whose own name comes first."""
    size: int
    opener: Callable[[], IO[bytes]]
    given_in: Path | None = None
    """The folder on disk in which `path` begins."""

    def __str__(self) -> str:
        return printable(str(self.path))

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def folders(self) -> tuple[str, ...]:
        """With enough of those around what was given to tell flight2/masks from flight1/masks."""
        inner = self.path.parent.parts
        return (*(self.given_in.parts[-1 if inner else -2 :] if self.given_in else ()), *inner)

    @contextmanager
    def open(self, max_bytes: int) -> Iterator[IO[bytes]]:
        if self.size > max_bytes:
            raise DebrislabError(f"It is over {max_bytes // 10**6:,} MB, the limit. Split it up.")
        try:
            with self.opener() as stream:
                yield stream
        except _UNREADABLE as error:
            raise DebrislabError(f"It cannot be read ({error}). Replace it with a whole copy.") from error

    def read(self, max_bytes: int) -> bytes:
        with self.open(max_bytes) as stream:
            return stream.read(self.size + 1)


@contextmanager
def label_files(paths: Sequence[Path]) -> Iterator[list[LabelFile]]:
    """In a fixed order, and without hidden files. Archives within a folder or an archive stay closed."""
    with ExitStack() as archives:
        found = (file for path in paths for file in _files_at(path, archives))
        files = list(islice(found, limits.MAX_FILES + 1))
        if len(files) > limits.MAX_FILES:
            raise DebrislabError(f"That is over {limits.MAX_FILES:,} files, the limit. Import them in parts.")
        yield sorted(files, key=lambda file: file.path)


def _files_at(path: Path, archives: ExitStack) -> Iterator[LabelFile]:
    if path.is_dir():
        folder = path.resolve()
        around = folder.parent
        for file in path.rglob("*"):
            inner = PurePosixPath(file.relative_to(path).as_posix())
            if not _is_hidden(inner) and file.is_file():
                yield on_disk(file, folder.name / inner, around)
    elif not path.is_file():
        raise DebrislabError(f"{path} does not exist. Give a file of labels, a folder or a zip archive.")
    elif path.suffix.lower() == ".zip":
        yield from _files_in(path, archives)
    else:
        yield on_disk(path, PurePosixPath(path.name), path.parent.resolve())


def on_disk(path: Path, name: PurePosixPath, given_in: Path | None = None) -> LabelFile:
    return LabelFile(name, path.stat().st_size, lambda: path.open("rb"), given_in)


def _is_hidden(path: PurePosixPath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


class _ArchiveFile(io.FileIO):
    """zipfile takes in an archive's whole listing with one read, before its entries can be counted."""

    is_listed = False

    def read(self, size: int | None = -1, /) -> bytes:
        if not self.is_listed and size is not None and size > MAX_ZIP_LISTING_BYTES:
            raise _too_many_entries(Path(str(self.name)))
        return super().read(size)


def _too_many_entries(path: Path) -> DebrislabError:
    return DebrislabError(f"{path.name} lists over {limits.MAX_FILES:,} files, the limit. Split it up.")


def _files_in(path: Path, archives: ExitStack) -> Iterator[LabelFile]:
    try:
        stream = archives.enter_context(_ArchiveFile(path))
        archive = archives.enter_context(zipfile.ZipFile(stream))
    except _UNREADABLE as error:
        raise DebrislabError(f"{path.name} is no whole zip archive ({error}). Copy it again.") from error
    stream.is_listed = True
    _check_archive(path, archive.infolist())
    around = path.parent.resolve()
    for entry in archive.infolist():
        name = zip_name(entry).replace("\\", "/")
        inner = PurePosixPath(*(part for part in name.split("/") if part != ".."))
        if inner.name and not name.endswith("/") and not _is_hidden(inner):
            yield LabelFile(path.name / inner, entry.file_size, partial(archive.open, entry), around)


def _check_archive(path: Path, entries: Sequence[zipfile.ZipInfo]) -> None:
    if len(entries) > limits.MAX_FILES:
        raise _too_many_entries(path)
    allowed = max(limits.FREELY_PACKED_BYTES, limits.MAX_PACKING_RATIO * path.stat().st_size)
    allowed = min(allowed, limits.MAX_UNPACKED_BYTES)
    if sum(entry.file_size for entry in entries) > allowed:
        raise DebrislabError(
            f"{path.name} unpacks to over {allowed // 10**6:,} MB, the limit for an archive of its size. "
            "If you trust it, unpack it and import the folder."
        )
    # zipfile bounds what one read unpacks only for these two methods.
    methods = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if any(entry.compress_type not in methods or entry.flag_bits & 1 for entry in entries):
        raise DebrislabError(
            f"{path.name} has a password or an unusual compression. Unpack it and import the folder."
        )
