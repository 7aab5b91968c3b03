"""The names inside a project's folder."""

from pathlib import Path

from consensus.errors import DebrislabError

SETTINGS_FILE = "debrislab.toml"
DATABASE_FILE = "debrislab.sqlite"
LINK_FILE = "database.toml"
"""In place of the database file, if the project is on PostgreSQL."""
TILES = "tiles"
BACKUPS = "backups"


def require_project(folder: Path) -> None:
    if not (folder / SETTINGS_FILE).is_file():
        raise DebrislabError(
            f"{folder} is not a project: it has no {SETTINGS_FILE}. Make one with `debrislab init`."
        )


def tile_file(content_hash: str) -> str:
    """Named by content: new pixels never overwrite the ones that someone is labeling."""
    return f"{TILES}/{content_hash[:2]}/{content_hash}.png"
