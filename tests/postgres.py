"""A throwaway PostgreSQL server on loopback, from Debian's package."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg

from db.engines.store import PostgresUrl
from tests.programs import lacking
from tests.serving import free_port

START_SECONDS = 120
PASSWORD = "Xq7-never/shown:4Z"
# Only "guarded" is asked for its password: checking one costs more than most tests do.
ACCESS = "host all guarded 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "full_page_writes": "off",
    "autovacuum": "off",
    "max_connections": 400,
    "shared_buffers": "32MB",
}
# A language's order, as real servers have it, so that a query which depends on the collation shows.
LOCALE = ("--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US")


def holds_password(text):
    """Or a part of it, quoted or not."""
    return any(part in text for part in ("Xq7", "never/shown", "never%2Fshown"))


def find_programs():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"), key=lambda path: float(path.parts[-3]))
    if found:
        return found[-1].parent
    return lacking("Debian's postgresql, 15 or later")


class PostgresServer:
    def __init__(self):
        self._programs, self._databases = find_programs(), []
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="debrislab-postgres-"))
        self.data = self.folder / "data"
        self._as_owner = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL won't run as root.
            shutil.chown(self.folder, "postgres", "postgres")
            self._as_owner |= {"user": "postgres", "group": "postgres", "extra_groups": []}

    def __enter__(self):
        make = [self._programs / "initdb", self.data, "--no-sync", "--auth=trust", "-U", "postgres", *LOCALE]
        subprocess.run(make, check=True, stdout=subprocess.DEVNULL, **self._as_owner)
        (self.data / "pg_hba.conf").write_text(ACCESS)
        self.start()
        self.run("CREATE ROLE team LOGIN", f"CREATE ROLE guarded LOGIN PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def start(self):
        options = [f"--{name}={value}" for name, value in {**SETTINGS, "port": self.port}.items()]
        with (self.folder / "log").open("ab") as log:
            command = [self._programs / "postgres", "-D", self.data, *options]
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._as_owner)
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                return self.run("SELECT 1")
            except psycopg.OperationalError:
                time.sleep(0.05)
        self.stop(signal.SIGQUIT)
        raise AssertionError(f"PostgreSQL did not start:\n{(self.folder / 'log').read_text()}")

    def stop(self, how=signal.SIGINT):
        """SIGINT is its fast shutdown. SIGQUIT is a crash, which the next start recovers from."""
        self._process.send_signal(how)
        self._process.wait()

    def run(self, *statements, database="postgres"):
        """As the superuser. Gives the rows of the last statement."""
        with psycopg.connect(self.address(database, "postgres"), autocommit=True) as connection:
            for statement in statements:
                cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def address(self, database, user="team"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options="", owner="team"):
        name = f"project_{len(self._databases)}"
        self._databases.append(name)
        self.run(f"CREATE DATABASE {name} OWNER {owner} STRATEGY file_copy {options}")
        return name

    @contextmanager
    def dropping_new_databases(self):
        """Each is hundreds of files, which are quicker to delete before they have reached the disk."""
        before = len(self._databases)
        yield
        for name in self._databases[before:]:
            self.run(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def new_url(self, options=""):
        return PostgresUrl(self.address(self.new_database(options)))

    def guarded_address(self, password=PASSWORD):
        return self.address(self.new_database(owner="guarded"), f"guarded:{quote(password, safe='')}")

    def tables(self, database):
        rows = self.run("SELECT tablename FROM pg_tables WHERE schemaname = 'public'", database=database)
        return {name for (name,) in rows}
