"""Making a project is quick in tests: hundreds of them would each run the migrations and compile all SQL."""

import shutil
import uuid
from contextlib import closing

from sqlalchemy import event, update
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite
from sqlalchemy.engine import Engine

from db.engines.store import connect
from db.schema.tables import ProjectRecord
from debrislab.project.database import write_link
from debrislab.project.files import DATABASE_FILE, SETTINGS_FILE
from debrislab.project.opening import OpenProject, create_project
from debrislab.project.settings import create_settings


def share_compiled_sql():
    """SQLAlchemy keeps compiled statements by engine and by dialect object, and each project has its own."""
    for dialect in (SQLiteDialect_pysqlite, PGDialect_psycopg):
        dialect.__eq__ = lambda self, other: type(self) is type(other)
        dialect.__hash__ = lambda self: hash(type(self))
    shared = {}
    event.listen(Engine, "engine_connect", lambda made: made.execution_options(compiled_cache=shared))


class Template:
    current = None
    """The one that `tests.projects.make_project` copies. conftest.py sets it."""

    def __init__(self, folder, postgres=None):
        self._folder, self._postgres, self._is_made = folder, postgres, False
        self._url = postgres and postgres.new_url()

    def copy(self, folder, changes):
        if not self._is_made:
            create_project(self._folder, {}, self._url).store.close()
            self._is_made = True
        settings, own_uuid = create_settings(folder / SETTINGS_FILE, changes), uuid.uuid4().hex
        (folder / settings.server.imagery_folder).mkdir(exist_ok=True)
        if self._postgres:
            location = self._postgres.new_url(f"TEMPLATE {self._url.secret.database}")
            write_link(folder, location, own_uuid)
        else:
            location = shutil.copyfile(self._folder / DATABASE_FILE, folder / DATABASE_FILE)
        with closing(connect(location)) as store, store.write() as session:
            session.execute(update(ProjectRecord).values(uuid=own_uuid, ticket_key=own_uuid))
        return OpenProject(folder)
