"""Saving a project, bringing it back, and finding damage in it."""

import time
from pathlib import Path
from typing import Annotated

import typer

import debrislab
from debrislab import Incomplete, Project
from debrislab.backup.reading import open_backup
from labeling_app.cli.arguments import AsJson, ProjectFolder
from labeling_app.cli.console import say, say_json, showing_progress
from labeling_app.cli.project_commands import DatabaseUrl
from labeling_app.cli.running import if_stopped
from labeling_app.wording.results import backup_in_words, check_in_words

BackupFile = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, a zip file.")]


def backup(folder: ProjectFolder, file: BackupFile) -> None:
    """Write the project to one new file. People can go on working meanwhile."""
    try:
        with if_stopped("No backup was made."), showing_progress() as show:
            say(backup_in_words(debrislab.back_up(folder, file, progress=show)))
    except Incomplete as error:
        say(backup_in_words(error.result))
        raise


def restore(file: BackupFile, folder: ProjectFolder, database: DatabaseUrl = None) -> None:
    """Make a new project from a backup."""
    with if_stopped("Nothing was restored."), showing_progress() as show:
        Project.restore(file, folder, database=database, progress=show).close()
    with open_backup(file) as restored:
        made_at = restored.manifest.made_at
    say(f"Restored {folder} as it was on {time.strftime('%Y-%m-%d at %H:%M', time.localtime(made_at))}.")
    say(
        "Nobody is signed in, or has a password. `debrislab serve` prints a lead's link, and the lead makes "
        "the others' under People, one by one: disable anyone there who has left since. Unsent work in their "
        "browsers arrives when they are back, if the address is the same."
    )


def check(folder: ProjectFolder, as_json: AsJson = False) -> None:
    """Find missing or altered tiles, masks, models and datasets, and damage in the database."""
    with if_stopped("The check was not finished."), showing_progress() as show:
        report = debrislab.check(folder, progress=show)
    if as_json:
        say_json(report.as_json())
    else:
        say(check_in_words(report))
    if report.problems:
        raise typer.Exit(1)
