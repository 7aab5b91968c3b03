"""The big steps taken in a project, and taking one back."""

import time
from typing import Annotated

import typer

from debrislab import Project
from debrislab.project.history import list_steps
from labeling_app.cli.arguments import ProjectFolder
from labeling_app.cli.console import say, say_table
from labeling_app.wording.steps import step_in_words, undone_in_words


def history(folder: ProjectFolder) -> None:
    """List imports, changes of rule and the other steps that touched many tiles, the newest first."""
    rows = [
        (
            step.id,
            time.strftime("%Y-%m-%d %H:%M", time.localtime(step.created_at)),
            step.user.name if step.user else "",
            step_in_words(step) + (" Undone." if step.undone_at else ""),
        )
        for step in list_steps(Project(folder))
    ]
    if rows:
        say_table(("Step", "When", "By", "What"), rows)
    else:
        say("No big step has been taken yet.")


def undo(
    folder: ProjectFolder, step: Annotated[int, typer.Argument(help="Its number in the history.")]
) -> None:
    """Take back one step of the history. What was done since stays."""
    say(undone_in_words(Project(folder).undo(step)))
