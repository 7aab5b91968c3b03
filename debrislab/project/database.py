"""Finding a project's database: a file in its folder, or the PostgreSQL database that a file there names."""

import os
import tomllib
from pathlib import Path

import tomlkit

from consensus.errors import DebrislabError
from db.engines.store import PostgresUrl, Store, connect
from db.schema.revisions import project_uuid
from debrislab.project.files import DATABASE_FILE, LINK_FILE
from imagery.files.atomic import sync_file

OWNER_ONLY = 0o600


def open_store(folder: Path) -> Store:
    """Of this project and no newer version. It is left as it is, also if it is of an older one."""
    location: Path | PostgresUrl = folder / DATABASE_FILE
    linked_uuid = None
    if (folder / LINK_FILE).exists():
        location, linked_uuid = _read_link(folder / LINK_FILE)
    elif not (folder / DATABASE_FILE).is_file():
        raise DebrislabError(
            f"{folder} has lost its {DATABASE_FILE} (on PostgreSQL, its {LINK_FILE}). "
            "Put that file back, or restore a backup."
        )
    store = connect(location)
    try:
        with store.read() as session:
            uuid = project_uuid(session.connection())
        if uuid is None:
            raise DebrislabError(
                f"The project's database, {store.database.name}, is empty. Put back a whole copy, "
                "or restore a backup."
            )
        if linked_uuid not in (None, uuid):
            raise DebrislabError(
                f"The database {store.database.name} belongs to another project. "
                f"Correct the URL in {folder / LINK_FILE}."
            )
    except BaseException:
        store.close()
        raise
    return store


def write_link(folder: Path, url: PostgresUrl, uuid: str) -> None:
    """Apart from the settings, which are shown, copied and backed up."""
    link = tomlkit.document().add(tomlkit.comment("This file may hold a password. No backup includes it."))
    link.update(url=url.with_password(), project=uuid)
    with open(folder / LINK_FILE, "xb", opener=lambda path, flags: os.open(path, flags, OWNER_ONLY)) as file:
        file.write(tomlkit.dumps(link).encode())
    sync_file(folder / LINK_FILE)


def _read_link(path: Path) -> tuple[PostgresUrl, str]:
    try:
        link = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return PostgresUrl(str(link["url"])), str(link["project"])
    except (ValueError, KeyError):
        # Not chained: the parser's own message may quote the password.
        raise DebrislabError(
            f'{path} can\'t be read. It is UTF-8 text with two lines: url = "..." and project = "...".'
        ) from None
