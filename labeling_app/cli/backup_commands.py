"""Saving a project, bringing it back, and finding damage in it."""

import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from db.engines.store import PostgresUrl
from debrislab.backup.checking import check_project
from debrislab.backup.restoring import restore_backup
from debrislab.backup.writing import write_backup
from debrislab.project.database import open_store
from debrislab.project.files import require_project
from labeling_app.cli.arguments import AsJson, ProjectFolder
from labeling_app.cli.console import say, say_json, showing_progress
from labeling_app.cli.project_commands import DatabaseUrl
from labeling_app.cli.running import if_stopped

BackupFile = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, a zip file.")]


def backup(folder: ProjectFolder, file: BackupFile) -> None:
    """Write the project to one new file. People can go on working meanwhile."""
    require_project(folder)
    # Not as a job, nor through `Project`: both write to the project, whose disk may be full.
    with closing(open_store(folder)) as store, if_stopped("No backup was made."), showing_progress() as show:
        written = write_backup(folder, store, file, show)
    say(written.summary())
    written.require_complete()


def restore(file: BackupFile, folder: ProjectFolder, database: DatabaseUrl = None) -> None:
    """Make a new project from a backup."""
    with if_stopped("Nothing was restored."), showing_progress() as show:
        made_at = restore_backup(file, folder, None if database is None else PostgresUrl(database), show)
    say(f"Restored {folder} as it was on {time.strftime('%Y-%m-%d at %H:%M', time.localtime(made_at))}.")
    say(
        "Nobody is signed in, or has a password. `debrislab serve` prints a lead's link, and the lead makes "
        "the others' under People. Unsent work in their browsers arrives when they are back, if the address "
        "is the same."
    )


def check(folder: ProjectFolder, as_json: AsJson = False) -> None:
    """Find missing or altered tiles, masks, models and datasets, and damage in the database."""
    with if_stopped("The check was not finished."), showing_progress() as show:
        report = check_project(folder, show)
    if as_json:
        say_json(report.as_json())
    else:
        say(report.summary())
    if report.problems:
        raise typer.Exit(1)
