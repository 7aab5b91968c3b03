"""Bringing the database of an older project up to date, after backing it up."""

import logging
import time
from pathlib import Path

from consensus.errors import DebrislabError
from db.engines.store import Store
from db.schema import revisions
from debrislab.backup.shelf import new_backup_path, remember_backup
from debrislab.backup.writing import write_backup
from debrislab.project.files import BACKUPS

log = logging.getLogger(__name__)
AS_IT_WAS = "The project is as it was, and the debrislab that last opened it still can."


def upgrade_if_older(folder: Path, store: Store) -> None:
    with store.read() as session:
        if revisions.is_current(session.connection()):
            return
    backup = None
    try:
        # The write lock is held from before the backup, so that the migration touches nothing that it lacks.
        with store.restructure() as connection:
            if revisions.is_current(connection):  # Another process was first.
                return
            backup = _back_up(folder, store)
            revisions.migrate(store, connection)
    except Exception as error:
        if backup is None:
            raise
        backup.unlink()  # Or a service that is started again and again would fill the disk with them.
        reason = str(error).partition("\n")[0].rstrip(".")
        raise DebrislabError(
            f"The project's database could not be upgraded: {reason}. {AS_IT_WAS}"
        ) from error
    remember_backup(folder, backup, time.time())


def _back_up(folder: Path, store: Store) -> Path:
    target = new_backup_path(folder, "before-upgrade")
    log.warning("This project is from an older debrislab. Backing it up to %s, then upgrading it.", target)
    try:
        return write_backup(folder, store, target, remember=False).path
    except DebrislabError as error:
        raise DebrislabError(
            f"{error} An upgrade needs that backup; {folder / BACKUPS} may be a link to another disk. "
            f"{AS_IT_WAS}"
        ) from error
