import signal
import stat
import sys
import threading
import traceback
import zipfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from sqlalchemy import text
from typer.testing import CliRunner

from consensus.errors import DebrislabError, StoreUnavailable
from db.engines.postgres import MAX_READERS
from db.engines.store import PostgresUrl
from db.schema.vocabulary import JobKind
from debrislab.backup.checking import check_project
from debrislab.backup.shelf import shelved_backups
from debrislab.project.opening import OpenProject, create_project
from debrislab.team.people import list_people
from labeling_app.cli.main import app
from tests.jobs import add_job, run_job, start_job
from tests.postgres import PASSWORD, holds_password
from tests.projects import add_person
from tests.serving import free_port


def tell_how_it_was_started(arguments, env=None, **_):
    raise OSError(repr((arguments, env)))


def database_of(project):
    return project.store.database.reader.url.database


@pytest.fixture
def project(postgres_template, tmp_path):
    return postgres_template.copy(tmp_path / "project", {})


@pytest.fixture
def refusal(tmp_path):
    """Of `init`. It leaves no folder, and not even its traceback shows the password."""

    def refusal(url):
        with pytest.raises(DebrislabError) as refused:
            create_project(tmp_path / "new" / "project", {}, PostgresUrl(url))
        assert not (tmp_path / "new").exists()
        assert not holds_password("".join(traceback.format_exception(refused.value)))
        return str(refused.value)

    return refusal


def test_a_bad_url_is_explained(refusal):
    for url, words in {
        f"mysql://me:{PASSWORD}@127.0.0.1/x": "not for PostgreSQL",
        "sqlite:///x.db": "not for PostgreSQL",
        f"host=127.0.0.1 password={PASSWORD}": "can't be read",
        f"postgresql://me:{PASSWORD}/x": "can't be read",
        f"postgresql://me:a@{PASSWORD}@127.0.0.1/x": "%40",
        f"postgresql://me:{PASSWORD}@127.0.0.1": "names no database",
        "": "can't be read",
    }.items():
        assert words in refusal(url)


def test_a_database_that_cant_be_used_is_explained(refusal, postgres):
    nobody_there = f"postgresql://me@127.0.0.1:{free_port()}/x?password={quote(PASSWORD)}"
    assert "Check that PostgreSQL is running" in refusal(nobody_there)
    assert "password authentication failed" in refusal(postgres.guarded_address(f"{PASSWORD}!"))
    assert '"absent" does not exist' in refusal(postgres.address("absent", f"guarded:{PASSWORD}"))
    assert "owner of the database" in refusal(postgres.address("postgres", f"guarded:{PASSWORD}"))
    assert "invalid connection option" in refusal(postgres.address("postgres?colour=red"))
    latin = postgres.new_database("TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'")
    assert "--encoding UTF8" in refusal(postgres.address(latin))


def test_a_database_in_use_is_left_alone(refusal, postgres, project):
    other = postgres.new_database()
    postgres.run("CREATE TABLE invoices (id int)", database=other)
    assert "is not empty" in refusal(postgres.address(other))
    assert postgres.tables(other) == {"invoices"}
    assert "belongs to another project" in refusal(postgres.address(database_of(project)))
    assert OpenProject(project.folder).uuid == project.uuid


def test_a_missing_driver_is_explained(refusal, postgres, monkeypatch):
    monkeypatch.delitem(sys.modules, "db.engines.postgres")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "extra `postgres`" in refusal(postgres.address("postgres"))


def test_a_link_to_the_wrong_database_is_refused(project, postgres_template, postgres, tmp_path):
    link, other = project.folder / "database.toml", postgres_template.copy(tmp_path / "other", {})
    written, empty = link.read_text(), postgres.new_database()
    for database, words in {
        database_of(other): "another project",
        empty: "is empty",
        '"': "can't be read",
    }.items():
        link.write_text(written.replace(database_of(project), database))
        with pytest.raises(DebrislabError, match=words):
            OpenProject(project.folder)
    assert not postgres.tables(empty)


def test_the_password_is_in_one_file_that_only_its_owner_reads(postgres, tmp_path, monkeypatch):
    folder, url = tmp_path / "project", postgres.guarded_address()
    shown = CliRunner().invoke(app, ["init", str(folder), "--database", url], catch_exceptions=False).output
    project = OpenProject(folder)
    shown += run_job(project, add_job(project, JobKind.BACKUP, {})) + repr(vars(project.store.database))
    with (
        monkeypatch.context() as patch,
        pytest.raises(DebrislabError, match=r"debrislab\.jobs") as started,
    ):
        patch.setattr("subprocess.Popen", tell_how_it_was_started)
        start_job(project, JobKind.CHECK, {})
    shown += str(started.value)
    shown += str(postgres.run("SELECT jobs::text FROM jobs", database=database_of(project)))
    with zipfile.ZipFile(shelved_backups(folder)[0].path) as backup:
        shown += "".join(backup.read(name).decode("latin-1") for name in backup.namelist())
    assert "Made the project" in shown and not holds_password(shown)
    files = (path for path in folder.rglob("*") if path.is_file())
    (holder,) = (path for path in files if holds_password(path.read_text("latin-1")))
    assert holder.name == "database.toml" and stat.S_IMODE(holder.stat().st_mode) == 0o600

    holder.write_text(holder.read_text().replace(f":{quote(PASSWORD, safe='')}@", "@"))
    with monkeypatch.context() as patch:
        patch.setenv("PGPASSWORD", PASSWORD)
        assert not holds_password(holder.read_text()) and OpenProject(folder).uuid == project.uuid


def test_fifty_people_at_once_share_a_bounded_pool(project):
    start = threading.Barrier(50)

    def work(number):
        start.wait()
        with project.store.read() as session:
            backend = session.scalar(text("SELECT pg_backend_pid() FROM pg_sleep(0.2)"))
        add_person(project, f"Annotator {number}")
        return backend

    with ThreadPoolExecutor(50) as pool:
        assert 1 < len(set(pool.map(work, range(50)))) <= MAX_READERS
    assert len(list_people(project)) == 50
    project.store.close()


def test_work_goes_on_after_the_server_has_crashed(project, postgres):
    postgres.run("CHECKPOINT")
    add_person(project, "Before")
    try:
        with pytest.raises(StoreUnavailable), project.store.write() as session:
            session.execute(text("UPDATE users SET name = 'Unacknowledged'"))
            postgres.stop(signal.SIGQUIT)
        with pytest.raises(StoreUnavailable, match="Check that PostgreSQL is running"):
            add_person(project, "Meanwhile")
    finally:
        postgres.start()
    add_person(project, "After")
    assert [person.user.name for person in list_people(project)] == ["After", "Before"]


def test_check_finds_a_damaged_page(project, postgres):
    ((file,),) = postgres.run("SELECT pg_relation_filepath('rounds')", database=database_of(project))
    with (postgres.data / file).open("r+b") as pages:  # Nothing has read it into the server's memory yet.
        pages.write(b"\xff" * 100)
    (problem,) = check_project(project.folder).problems
    assert problem.kind == "database" and "invalid page" in problem.name
