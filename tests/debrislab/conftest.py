import shutil

import pytest

from db.models.catalogue import promote
from debrislab.project.opening import OpenProject
from tests.templates import Template
from tests.trained import trained_project


@pytest.fixture(scope="package")
def twice_trained(tmp_path_factory, sqlite_template):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Template, "current", sqlite_template)
        project = trained_project(tmp_path_factory.mktemp("trained"), tmp_path_factory.mktemp("weights"))
    project.store.close()
    return project


@pytest.fixture
def trained(twice_trained, tmp_path):
    """A copy, on SQLite, in round 3. Model 1 is current."""
    project = OpenProject(shutil.copytree(twice_trained.folder, tmp_path / "trained"))
    project.annotator = twice_trained.annotator
    with project.store.write() as session:
        promote(session, 1)
    return project
