"""The command table, and the one place where errors become messages."""

import sys

import typer

from consensus.errors import DebrislabError
from labeling_app.cli import (
    backup_commands,
    history_commands,
    ingest_commands,
    label_commands,
    map_commands,
    model_commands,
    project_commands,
    serve_commands,
    user_commands,
)
from labeling_app.cli.console import note

app = typer.Typer(
    help="Label storm debris in aerial imagery as a team, and train a model on the result.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(serve_commands.demo)
app.command()(project_commands.init)
app.command()(ingest_commands.ingest)
app.add_typer(user_commands.app, name="user")
app.command()(serve_commands.serve)
app.command()(project_commands.status)
app.command()(label_commands.import_labels)
app.command()(label_commands.export)
app.command()(history_commands.history)
app.command()(history_commands.undo)
app.command()(model_commands.train)
app.command()(model_commands.evaluate)
app.command()(model_commands.retrain)
app.add_typer(model_commands.app, name="model")
app.command("map")(map_commands.map_imagery)
app.command()(backup_commands.backup)
app.command()(backup_commands.restore)
app.command()(backup_commands.check)


def main() -> None:
    try:
        app()
    except DebrislabError as error:
        note(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        note(f"Error: {error}. Check the path, its permissions and the free space on its disk.")
        sys.exit(1)
