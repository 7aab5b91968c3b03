from contextlib import nullcontext

import pytest
from hypothesis import settings

import training  # noqa: F401 (it sets how torch's threads wait, which must happen before torch is imported)
from tests.postgres import PostgresServer
from tests.templates import Template, share_compiled_sql

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="Make all the tests' projects on PostgreSQL.")


@pytest.fixture(autouse=True, scope="session")
def _feature_cache_outside_the_users_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEBRISLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="session")
def _no_worker_unless_asked_for():
    """Real weights may be on this computer. `Server(worker=True)` asks for it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEBRISLAB_WORKER", "off")
        yield


@pytest.fixture
def without_bfloat16(monkeypatch):
    """As on a CPU that lacks it, here and in the processes that the test starts."""
    monkeypatch.setattr("training.compute.has_native_bfloat16", lambda: False)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")


@pytest.fixture
def with_bfloat16(monkeypatch):
    """As on a CPU that has it. On another, torch imitates it, which is fast enough for tiny models."""
    monkeypatch.setattr("training.compute.has_native_bfloat16", lambda: True)


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    return Template(tmp_path_factory.mktemp("template"))


@pytest.fixture(scope="session")
def postgres_template(tmp_path_factory, postgres):
    return Template(tmp_path_factory.mktemp("template"), postgres)


@pytest.fixture(autouse=True, scope="session")
def _quick_projects(request):
    share_compiled_sql()
    engine = "postgres" if request.config.getoption("--postgres") else "sqlite"
    Template.current = request.getfixturevalue(f"{engine}_template")


@pytest.fixture(params=["sqlite", "postgres"])
def engine(request, monkeypatch):
    """Runs the test twice, with `make_project` on each engine."""
    monkeypatch.setattr(Template, "current", request.getfixturevalue(f"{request.param}_template"))
    on_postgres = request.param == "postgres"
    with request.getfixturevalue("postgres").dropping_new_databases() if on_postgres else nullcontext():
        yield request.param
