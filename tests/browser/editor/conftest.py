"""One server for most of these tests, over plain HTTP at a name other than localhost, as a team has it."""

import itertools
from pathlib import Path

import pytest

import labeling_app
from debrislab.team.people import set_disabled
from tests.browser.chromium import TEAM_HOST
from tests.browser.editor.yard import write_yards
from tests.browser.editor_driver import Editor
from tests.projects import add_imagery, add_person, make_project, vote_on_all
from tests.serving import Server

_numbers = itertools.count()


@pytest.fixture(scope="package")
def project(tmp_path_factory):
    """Tiles that all need more votes and masks than these tests give."""
    project = make_project(tmp_path_factory.mktemp("editor") / "project", tiles=0, annotators=15)
    add_imagery(project, write_yards(project.folder / "imagery", 60))
    vote_on_all(project, add_person(project, "Sees debris everywhere"))
    return project


@pytest.fixture(scope="package")
def server(project):
    with Server(project, host=TEAM_HOST) as server:
        yield server


@pytest.fixture
def user(project):
    user = add_person(project, f"Person {next(_numbers)}")
    yield user
    set_disabled(project, user.name, True)  # Frees their claims.


@pytest.fixture
def open_editor(open_page, server, user):
    def open_editor(screen="classify", **context_options):
        editor = Editor(open_page(server, user, "label", **context_options))
        editor.switch_to(screen)
        assert not editor.is_idle()
        return editor

    return open_editor


@pytest.fixture
def painter(open_editor):
    return open_editor("paint")


@pytest.fixture(scope="module")
def run_js(browser):
    """Runs the body of an async function with the exports of the named editor modules in scope."""
    folder = Path(labeling_app.__file__).parent / "editor"
    page = browser.new_page()
    page.route("**/*.js", lambda route: route.fulfill(path=folder / route.request.url.split("/", 3)[3]))
    page.route("http://localhost/", lambda route: route.fulfill(content_type="text/html", body=""))
    page.goto("http://localhost/")

    def run_js(modules, body, given=None):
        loading = f"await Promise.all({modules.split()}.map((name) => import(`/${{name}}.js`)))"
        names = page.evaluate(f"async () => Object.keys(window.loaded = Object.assign({{}}, ...{loading}))")
        return page.evaluate(f"async (given) => {{ const {{{', '.join(names)}}} = loaded; {body} }}", given)

    yield run_js
    page.close()
