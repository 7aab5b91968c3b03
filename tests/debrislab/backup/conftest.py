import shutil

import pytest

from debrislab.backup.writing import write_backup
from debrislab.project.opening import OpenProject
from tests.debrislab.backup.worked import worked_project
from tests.templates import Template


@pytest.fixture(scope="package")
def original(tmp_path_factory, sqlite_template):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Template, "current", sqlite_template)
        project = worked_project(tmp_path_factory.mktemp("original"))
    project.store.close()
    return project.folder


@pytest.fixture
def project(original, tmp_path):
    """A copy of the worked project, on SQLite."""
    return OpenProject(shutil.copytree(original, tmp_path / "project"))


@pytest.fixture(scope="package")
def backup(original, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("backup")
    copy = OpenProject(shutil.copytree(original, scratch / "project"))
    return write_backup(copy.folder, copy.store, scratch / "backup.zip").path
