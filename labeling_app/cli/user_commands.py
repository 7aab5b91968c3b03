"""People and their invite links."""

from typing import Annotated

import typer

from db.people.tokens import INVITE_DAYS
from db.schema.vocabulary import Role
from debrislab import Project
from debrislab.team import people
from labeling_app.cli.arguments import AsJson, ProjectFolder
from labeling_app.cli.console import note, say, say_json, say_table

app = typer.Typer(help="Invite, list, sign out and disable people.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The person's name.")]


def _say_link(link: str) -> None:
    note(f"This link signs in once, within {INVITE_DAYS} days:")
    say(link)


@app.command()
def add(
    folder: ProjectFolder,
    name: Name,
    role: Annotated[Role, typer.Option(help="Leads also review, ingest and retrain.")] = Role.ANNOTATOR,
) -> None:
    """Add a person, and print their invite link."""
    _say_link(people.invite(Project(folder), name, role))


@app.command()
def link(folder: ProjectFolder, name: Name) -> None:
    """Print a new invite link for someone already added. It also lets them choose a new password."""
    _say_link(people.new_link(Project(folder), name))


@app.command("list")
def list_people(folder: ProjectFolder, as_json: AsJson = False) -> None:
    """List people, with how many tiles each has answered and their pseudonyms in exports."""
    rows = [person.as_row() for person in people.list_people(Project(folder))]
    if as_json:
        say_json(rows)
    elif rows:
        say_table(list(rows[0]), [list(row.values()) for row in rows])
    else:
        say("Nobody yet. Add people with `debrislab user add`.")


@app.command()
def revoke(folder: ProjectFolder, name: Name) -> None:
    """After a lost laptop or a leaked link: end their sign-ins, links and password; print a new link."""
    project = Project(folder)
    people.revoke(project, name)
    note(f"{name} is signed out everywhere, and their password and earlier links are void.")
    _say_link(people.new_link(project, name))


@app.command()
def disable(folder: ProjectFolder, name: Name) -> None:
    """Sign someone out everywhere and void their links and password. Their answers stay."""
    people.set_disabled(Project(folder), name, True)
    say(f"Disabled {name}.")


@app.command()
def enable(folder: ProjectFolder, name: Name) -> None:
    """Let a disabled person back in, and print their new link."""
    project = Project(folder)
    people.set_disabled(project, name, False)
    _say_link(people.new_link(project, name))
