"""The project folder: its settings, its database and where its files go."""

from contextlib import closing
from pathlib import Path

from consensus.errors import DebrislabError
from db.engines.store import PostgresUrl, Session, connect
from db.history.steps import add_step
from db.history.sweeps import catch_up
from db.schema.project_record import Rules, change_rules, project_record, rules_in_force, start_project
from db.schema.revisions import migrate, require_empty
from db.schema.tables import Tile
from db.schema.vocabulary import StepKind
from debrislab.project.database import open_store, write_link
from debrislab.project.files import DATABASE_FILE, LINK_FILE, SETTINGS_FILE, require_project, tile_file
from debrislab.project.settings import (
    Changes,
    LabelingSettings,
    ProjectSettings,
    change_settings,
    create_settings,
    read_settings,
)
from debrislab.project.upgrade import upgrade_if_older
from imagery.files.atomic import require_unused
from imagery.images import Picture, read_picture

__all__ = ["SETTINGS_FILE", "OpenProject", "create_project"]


class OpenProject:
    def __init__(self, folder: Path) -> None:
        require_project(folder)
        self.folder = folder.resolve()
        self.settings: ProjectSettings = read_settings(self.folder / SETTINGS_FILE)
        self.store = open_store(self.folder)
        upgrade_if_older(self.folder, self.store)
        with self.store.read() as session:
            self.uuid = project_record(session).uuid
        self._follow_settings()

    def reload_settings(self) -> None:
        """Takes up what was changed in the file since it was read."""
        self.settings = read_settings(self.folder / SETTINGS_FILE)
        self._follow_settings()

    def change_settings(
        self, changes: Changes, *, seen: Changes | None = None, lead_id: int | None = None
    ) -> int | None:
        """Returns its step in the history, if it bears on labels. `seen` are the values that it replaces."""
        with self.store.write() as session:
            step_id = self._note_rules(session, self.write_settings(session, changes, seen), lead_id)
        catch_up(self.store)
        return step_id

    def write_settings(self, session: Session, changes: Changes, seen: Changes | None) -> Rules | None:
        """Under the database's write lock, so that two leads can't cross. Returns the rules it replaces."""
        change_settings(self.folder / SETTINGS_FILE, changes, seen or {})
        return self._take_up_rules(session)

    def _follow_settings(self) -> None:
        with self.store.read() as session:
            changed = self.settings.labeling.as_rules() != rules_in_force(session)
        if changed:
            with self.store.write() as session:
                self._note_rules(session, self._take_up_rules(session), None)
        catch_up(self.store)

    def _take_up_rules(self, session: Session) -> Rules | None:
        self.settings = read_settings(self.folder / SETTINGS_FILE)
        old, new = rules_in_force(session), self.settings.labeling.as_rules()
        change_rules(session, new)
        return None if new == old else old

    def _note_rules(self, session: Session, replaced: Rules | None, lead_id: int | None) -> int | None:
        if replaced is None:
            return None
        old, new = LabelingSettings.of(replaced).model_dump(), self.settings.labeling.model_dump()
        before, after = ({key: of[key] for key in new if old[key] != new[key]} for of in (old, new))
        return add_step(session, StepKind.RULES, lead_id, before=before, after=after)

    def tile_path(self, content_hash: str) -> Path:
        return self.folder / tile_file(content_hash)

    def picture(self, tile: Tile) -> Picture:
        return read_picture(self.tile_path(tile.content_hash))

    def stored_path(self, path: Path) -> str:
        """How the database records `path`: relative if inside the project, so that it can be moved."""
        path = path.resolve()
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()

    @property
    def cache_folder(self) -> Path:
        return self.folder / "cache"


def create_project(folder: Path, changes: Changes, database: PostgresUrl | None = None) -> OpenProject:
    """If it fails, `folder` and `database` are as they were."""
    if (folder / SETTINGS_FILE).exists() or (folder / DATABASE_FILE).exists():
        raise DebrislabError(f"{folder} is a project already. Choose another folder.")
    require_unused(folder)
    new_folders = [path for path in (folder.resolve(), *folder.resolve().parents) if not path.exists()]
    try:
        settings = create_settings(folder / SETTINGS_FILE, changes)
        _start_database(folder, database, settings.labeling.as_rules())
    except BaseException:
        for path in (folder / SETTINGS_FILE, folder / LINK_FILE, *folder.glob(f"{DATABASE_FILE}*")):
            path.unlink(missing_ok=True)
        for path in filter(Path.exists, new_folders):
            path.rmdir()
        raise
    (folder / settings.server.imagery_folder).mkdir(exist_ok=True)
    return OpenProject(folder)


def _start_database(folder: Path, database: PostgresUrl | None, rules: Rules) -> None:
    with closing(connect(database or folder / DATABASE_FILE)) as store, store.restructure() as connection:
        require_empty(store, connection)
        migrate(store, connection)
        with Session(connection) as session:
            start_project(session, rules)
            session.flush()
            if database:
                write_link(folder, database, project_record(session).uuid)
