"""Making a new project from a backup, on either engine."""

from contextlib import ExitStack, closing
from pathlib import Path

from db.engines.store import PostgresUrl, connect
from db.schema import revisions
from db.schema.snapshot import BadSnapshot, load_snapshot
from debrislab.backup.layout import SNAPSHOT
from debrislab.backup.reading import BadBackup, open_backup
from debrislab.backup.shelf import remember_backup
from debrislab.project.database import write_link
from debrislab.project.files import DATABASE_FILE, SETTINGS_FILE
from debrislab.project.settings import ServerSettings, read_settings
from imagery.files.atomic import require_unused, whole_folder
from imagery.files.disk_space import require_room
from imagery.progress import Progress, silent


def restore_backup(
    file: Path, folder: Path, database: PostgresUrl | None = None, progress: Progress = silent
) -> float:
    """Returns when the backup was made. If it fails, `folder` and `database` are as they were."""
    require_unused(folder)
    with open_backup(file) as backup, ExitStack() as on_failure:
        require_room(folder, backup.size + 2 * backup.snapshot_size)
        if database:  # Now, rather than after an hour of unpacking.
            with closing(connect(database)) as store, store.read() as session:
                revisions.require_empty(store, session.connection())
        with whole_folder(folder) as scratch:
            backup.unpack(scratch, progress)
            read_settings(scratch / SETTINGS_FILE)
            try:
                uuid = _load(scratch / SNAPSHOT, database or scratch / DATABASE_FILE, progress)
            except BadSnapshot as error:
                raise BadBackup(file, "its database can't be read") from error
            if database:
                on_failure.callback(_empty_again, database)
                write_link(scratch, database, uuid)
            (scratch / SNAPSHOT).unlink()
            (scratch / ServerSettings().imagery_folder).mkdir()
            remember_backup(scratch, file.resolve(), backup.manifest.made_at)
        on_failure.pop_all()
        return backup.manifest.made_at


def _load(snapshot: Path, location: Path | PostgresUrl, progress: Progress) -> str:
    with closing(connect(location)) as store:
        return load_snapshot(snapshot, store, lambda rows: progress("Filling the database", rows, 0))


def _empty_again(database: PostgresUrl) -> None:
    with closing(connect(database)) as store:
        revisions.drop_tables(store)
