"""Opening a backup, which may be damaged or no backup at all, and unpacking it."""

import hashlib
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from consensus.errors import DebrislabError
from debrislab.backup import layout as layout
from debrislab.project.files import SETTINGS_FILE
from imagery.files.atomic import sync_file
from imagery.files.versions import parse_versioned
from imagery.progress import Progress

MAX_TEXT_BYTES = 2**20
"""Of the manifest, and of the settings."""
IS_ENCRYPTED = 1
_ZIP_FAULTS = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


class BadBackup(DebrislabError):
    def __init__(self, path: Path, why: str) -> None:
        super().__init__(
            f"{path} is damaged, or is not a debrislab backup: {why}. Copy it again, or take an earlier one."
        )


class Backup:
    """All that can be told without unpacking has been checked."""

    def __init__(self, path: Path, archive: ZipFile) -> None:
        self._path, self._archive = path, archive
        self.manifest = self._read_manifest()
        self._entries = [entry for entry in archive.infolist() if entry.filename != layout.MANIFEST]
        self.size = sum(entry.file_size for entry in self._entries)
        if len(self._entries) >= layout.MAX_FILES or self.size > layout.MAX_BYTES:
            raise _too_large(path)
        for entry in self._entries:
            if not layout.belongs_in_backup(entry.filename):
                raise BadBackup(path, f"{entry.filename[:200]!r} has no place in a project")
            self._require_plain(entry)
        self._small_entry(SETTINGS_FILE)
        self.snapshot_size = self._entry(layout.SNAPSHOT).file_size

    def unpack(self, folder: Path, progress: Progress) -> None:
        content = layout.ContentHash()
        for done, entry in enumerate(self._entries):
            progress("Unpacking", done, len(self._entries))
            try:
                content.add(entry.filename, self._unpack_file(entry, folder / entry.filename))
            except (FileExistsError, NotADirectoryError) as error:
                raise BadBackup(self._path, f"two files share the path {entry.filename!r}") from error
            except _ZIP_FAULTS as error:
                raise BadBackup(self._path, f"{entry.filename!r} is not as it was written") from error
        if content.hex() != self.manifest.sha256:
            raise BadBackup(self._path, "files were changed, added or removed after it was made")

    def _unpack_file(self, entry: ZipInfo, path: Path) -> bytes:
        digest = hashlib.sha256()
        path.parent.mkdir(parents=True, exist_ok=True)
        # No more comes out of an entry than the size that it declares.
        with self._archive.open(entry) as packed, path.open("xb") as file:
            while chunk := packed.read(layout.CHUNK_BYTES):
                digest.update(chunk)
                file.write(chunk)
        sync_file(path)
        return digest.digest()

    def _read_manifest(self) -> layout.Manifest:
        entry = self._small_entry(layout.MANIFEST)
        self._require_plain(entry)
        try:
            with self._archive.open(entry) as packed:
                stored = parse_versioned(packed.read(MAX_TEXT_BYTES), layout.FORMAT_VERSION, self._path)
            return layout.Manifest.model_validate(stored)
        except _ZIP_FAULTS as error:
            raise BadBackup(self._path, f"its {layout.MANIFEST} can't be read") from error

    def _entry(self, name: str) -> ZipInfo:
        try:
            return self._archive.getinfo(name)
        except KeyError:
            raise BadBackup(self._path, f"it has no {name}") from None

    def _small_entry(self, name: str) -> ZipInfo:
        if self._entry(name).file_size > MAX_TEXT_BYTES:
            raise BadBackup(self._path, f"its {name} is above {MAX_TEXT_BYTES >> 20} MB")
        return self._entry(name)

    def _require_plain(self, entry: ZipInfo) -> None:
        # The other methods are unpacked with no bound on memory.
        packed_as_ours = entry.compress_type in (ZIP_STORED, ZIP_DEFLATED)
        if not packed_as_ours or entry.flag_bits & IS_ENCRYPTED or entry.header_offset < 0:
            raise BadBackup(self._path, f"{entry.filename!r} is packed in a way that no backup is")


@contextmanager
def open_backup(path: Path) -> Iterator[Backup]:
    if not path.is_file():
        raise DebrislabError(f"{path} is not a file. Give the zip file that a backup wrote, not unpacked.")
    with _BoundedFile(io.FileIO(path)) as file:
        try:
            archive = ZipFile(file)
        except _ZIP_FAULTS as error:
            raise BadBackup(path, "it is cut short, or no zip file") from error
        with archive:
            yield Backup(path, archive)


class _BoundedFile(io.BufferedReader):
    """`ZipFile` reads an archive's whole list of files in one go, before they can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > layout.MAX_LISTING_BYTES:
            raise _too_large(Path(self.name))
        return super().read(size)


def _too_large(path: Path) -> DebrislabError:
    return DebrislabError(
        f"{path} holds more than a backup can: {layout.MAX_FILES:,} files, a list of them of "
        f"{layout.MAX_LISTING_BYTES >> 20} MB, and {layout.MAX_BYTES // 10**12} TB. Is it a backup?"
    )
