"""Writing a backup of one moment, while people go on working."""

import hashlib
import os
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from consensus.errors import DebrislabError, Incomplete
from db.engines.store import Store
from db.schema.snapshot import save_snapshot, tile_hashes
from debrislab.backup import layout as layout
from debrislab.backup.checksums import CHECKSUMS_FILE
from debrislab.backup.shelf import remember_backup
from debrislab.messages.counting import counted
from debrislab.project.files import SETTINGS_FILE, tile_file
from debrislab.project.settings import read_settings
from debrislab.project.tile_users import using_tiles
from debrislab.rounds.model_files import recorded_folders
from imagery.dataset.links import LINKS, DamagedLinks, read_links
from imagery.files.atomic import PARTIAL, scratch_folder, whole_file
from imagery.files.disk_space import explained, require_room
from imagery.progress import Progress, silent

MAX_NAMED = 10


@dataclass(frozen=True)
class WrittenBackup:
    path: Path
    size: int
    unread: list[str]
    """Files of the project that are missing or can't be read. The backup holds all the rest."""

    def what_it_lacks(self) -> str:
        names = ", ".join(self.unread[:MAX_NAMED]) + (", ..." if len(self.unread) > MAX_NAMED else "")
        return (
            f"It holds every label, but lacks {counted(len(self.unread), 'file')} that could not be read in "
            f"the project: {names}. Keep your earlier backups, and run a check."
        )

    def require_complete(self) -> None:
        if self.unread:
            raise Incomplete(self.what_it_lacks(), self)


def write_backup(
    folder: Path, store: Store, target: Path, progress: Progress = silent, *, remember: bool = True
) -> WrittenBackup:
    """`store` is that of the project in `folder`, at any revision of the schema."""
    _require_new(target)
    read_settings(folder / SETTINGS_FILE)  # Or the backup could not be restored.
    made_at, recorded = time.time(), recorded_folders(folder)
    try:
        with using_tiles(folder), scratch_folder(target) as scratch, whole_file(target) as partial:
            snapshot = scratch / layout.SNAPSHOT
            names, needed = _take_snapshot(folder, store, snapshot, progress)
            with ZipFile(partial, "w") as archive:
                packer = _Packer(archive, made_at)
                for name, path in ((layout.SNAPSHOT, snapshot), (SETTINGS_FILE, folder / SETTINGS_FILE)):
                    if not packer.add(name, path):
                        raise DebrislabError(f"{path} can't be read, so no backup was made. Check its disk.")
                unread = []
                for done, name in enumerate(names):
                    progress("Copying files", done, len(names))
                    is_packed = layout.belongs_in_backup(name) and packer.add(name, folder / name)
                    if not is_packed and (name in needed or os.path.lexists(folder / name)):
                        unread.append(name)
                packer.finish()
            if not recorded <= recorded_folders(folder):
                raise DebrislabError(
                    "Models were deleted or compacted while the backup was written, so it would lack files "
                    "and was not kept. Back up again."
                )
            _require_new(target)
    except OSError as error:
        raise DebrislabError(f"The backup {target} was not written. {explained(error)}") from error
    if remember:
        remember_backup(folder, target.resolve(), made_at)
    return WrittenBackup(target, target.stat().st_size, unread)


def _require_new(target: Path) -> None:
    if target.is_dir():
        raise DebrislabError(f"{target} is a folder. Name a new file, such as {target / 'backup.zip'}.")
    if target.exists():
        raise DebrislabError(f"{target} exists already, and a backup never replaces a file. Name a new one.")


def _take_snapshot(
    folder: Path, store: Store, snapshot: Path, progress: Progress
) -> tuple[list[str], set[str]]:
    """Returns the files that go with it, and those of them that a row or a link names.

    Each is whole before it is named, and never changes after.
    """
    with store.read() as session:
        needed, listed = set(map(tile_file, tile_hashes(session))), _whole_folders(folder)
        for name in listed:
            if name.endswith(f"/{LINKS}"):
                with suppress(DamagedLinks):  # The check names it.
                    needed.update(read_links((folder / name).parent).values())
        names = sorted({*listed, *needed})
        size = sum(path.stat().st_size for name in names if (path := folder / name).is_file())
        size += 2 * store.database.size(session.connection())
        if len(names) + 3 > layout.MAX_FILES or size > layout.MAX_BYTES:
            raise DebrislabError(
                f"A backup holds up to {layout.MAX_FILES:,} files and {layout.MAX_BYTES // 10**12} TB, and "
                "this project has more. Compact its training sets, or delete old models, under Models."
            )
        require_room(snapshot, size)
        save_snapshot(session, snapshot, lambda rows: progress("Copying the database", rows, 0))
    return names, needed


def _whole_folders(folder: Path) -> list[str]:
    """With any folder that can't be listed, so that it is named among the unread."""
    paths: list[Path] = []

    def keep_unlisted(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            paths.append(Path(error.filename))

    for top in layout.WHOLE_FOLDERS:
        for parent, folders, files in os.walk(folder / top, onerror=keep_unlisted, followlinks=True):
            folders[:] = [name for name in folders if not name.endswith(PARTIAL)]
            paths += [Path(parent, name) for name in files if not name.endswith(PARTIAL)]
    return sorted(path.relative_to(folder).as_posix() for path in paths)


class _Packer:
    def __init__(self, archive: ZipFile, made_at: float) -> None:
        self._archive, self._made_at, self._hash = archive, made_at, layout.ContentHash()

    def add(self, name: str, path: Path) -> bool:
        """False if the file can't be read: one bad tile must not keep a team from saving its labels."""
        entry, digest = self._entry(name), hashlib.sha256()
        with ExitStack() as opened:
            try:
                file = opened.enter_context(path.open("rb"))
                entry.file_size, chunk = path.stat().st_size, file.read(layout.CHUNK_BYTES)
            except OSError:
                return False
            packed = opened.enter_context(self._archive.open(entry, "w"))
            while chunk:
                digest.update(chunk)
                packed.write(chunk)
                chunk = file.read(layout.CHUNK_BYTES)
        self._hash.add(name, digest.digest())
        return True

    def finish(self) -> None:
        manifest = layout.Manifest(
            format_version=layout.FORMAT_VERSION, made_at=self._made_at, sha256=self._hash.hex()
        )
        self._archive.writestr(self._entry(layout.MANIFEST), manifest.model_dump_json(indent=2))

    def _entry(self, name: str) -> ZipInfo:
        entry = ZipInfo(name, time.localtime(self._made_at)[:6])
        entry.external_attr = 0o100644 << 16
        if name.endswith((layout.SNAPSHOT, CHECKSUMS_FILE, ".csv")):  # Images and weights would not shrink.
            entry.compress_type = ZIP_DEFLATED
        return entry
