"""The command table, and the one place where errors become messages."""

import io
import logging
import sys
from typing import Annotated

import typer

import debrislab
from consensus.errors import DebrislabError
from labeling_app.cli import (
    backup_commands,
    event_commands,
    history_commands,
    ingest_commands,
    label_commands,
    map_commands,
    model_commands,
    project_commands,
    serve_commands,
    total_commands,
    user_commands,
)
from labeling_app.cli.console import NotingHandler, note, note_once, say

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
app.add_typer(event_commands.app, name="event")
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
app.command()(model_commands.index)
app.add_typer(model_commands.app, name="model")
app.command("map")(map_commands.map_imagery)
app.command()(map_commands.map_event)
app.command()(total_commands.sample)
app.command()(total_commands.totals)
app.command()(backup_commands.backup)
app.command()(backup_commands.restore)
app.command()(backup_commands.check)


def _say_version(asked: bool) -> None:
    if asked:
        say(f"debrislab {debrislab.__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    _version: Annotated[
        bool, typer.Option("--version", callback=_say_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    log, handler = logging.getLogger(debrislab.__name__), NotingHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    note_once.cache_clear()
    context.call_on_close(lambda: log.removeHandler(handler))


def main() -> None:
    # Redirected on Windows, they would be in a code page that lacks many people's names.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except DebrislabError as error:
        note(f"Error: {error.as_written}")
        sys.exit(1)
    except OSError as error:
        note(f"Error: {error}. Check the path, its permissions and the free space on its disk.")
        sys.exit(1)
