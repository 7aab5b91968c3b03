"""The project folder: its settings, its database and where its files go."""

from pathlib import Path

from consensus.errors import DebrislabError
from db.project_record import change_rules, project_record, rules_in_force, start_project
from db.standing import refresh_stale
from db.store import Store
from db.tables import Tile
from imagery.atomic import require_unused
from imagery.images import Picture, read_picture
from labeling_app.workflows.settings import (
    Changes,
    ProjectSettings,
    change_settings,
    create_settings,
    read_settings,
)

SETTINGS_FILE = "debrislab.toml"
DATABASE_FILE = "debrislab.sqlite"


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        if not (self.folder / SETTINGS_FILE).is_file():
            raise DebrislabError(
                f"{folder} is not a project: it has no {SETTINGS_FILE}. Make one with `debrislab init`."
            )
        if not (self.folder / DATABASE_FILE).is_file():
            raise DebrislabError(f"{folder} has lost its {DATABASE_FILE}. Put that file back.")
        self.settings: ProjectSettings = read_settings(self.folder / SETTINGS_FILE)
        self.store = Store(self.folder / DATABASE_FILE)
        with self.store.read() as session:
            self.uuid = project_record(session).uuid
        self._apply_rules()

    def reload_settings(self) -> None:
        """Takes up what was changed in the file since it was read."""
        self.settings = read_settings(self.folder / SETTINGS_FILE)
        self._apply_rules()

    def change_settings(self, changes: Changes) -> None:
        change_settings(self.folder / SETTINGS_FILE, changes)
        self.reload_settings()

    def _apply_rules(self) -> None:
        rules = self.settings.labeling.as_rules()
        with self.store.read() as session:
            changed = rules != rules_in_force(session)
        if changed:
            with self.store.write() as session:
                change_rules(session, rules)
        refresh_stale(self.store)

    def tile_path(self, content_hash: str) -> Path:
        """Named by content: new pixels never overwrite the ones that someone is labeling."""
        return self.folder / "tiles" / content_hash[:2] / f"{content_hash}.png"

    def picture(self, tile: Tile) -> Picture:
        return read_picture(self.tile_path(tile.content_hash))

    def stored_path(self, path: Path) -> str:
        """How the database records `path`: relative if inside the project, so that it can be moved."""
        path = path.resolve()
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()

    @property
    def cache_folder(self) -> Path:
        return self.folder / "cache"


def create_project(folder: Path, changes: Changes) -> Project:
    if (folder / SETTINGS_FILE).exists() or (folder / DATABASE_FILE).exists():
        raise DebrislabError(f"{folder} is a project already. Choose another folder.")
    require_unused(folder)
    settings = create_settings(folder / SETTINGS_FILE, changes)
    store = Store(folder / DATABASE_FILE)
    with store.write() as session:
        start_project(session, settings.labeling.as_rules())
    store.close()
    (folder / settings.server.imagery_folder).mkdir(exist_ok=True)
    return Project(folder)
