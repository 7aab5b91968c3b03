"""Checking a flight's totals against people's labels on a random sample."""

from contextlib import closing
from dataclasses import asdict
from typing import Annotated

import typer

import debrislab
from debrislab.totals.drawing import USUAL_TILES
from labeling_app.cli.arguments import AsJson, DepthTexts, EventName, FlightName, ProjectFolder
from labeling_app.cli.console import say, say_json
from labeling_app.wording.totals import drawn_in_words, totals_in_words


def sample(
    folder: ProjectFolder,
    event: EventName,
    flight: FlightName = None,
    tiles: Annotated[int, typer.Option(help="How many to draw.")] = USUAL_TILES,
    as_json: AsJson = False,
) -> None:
    """Draw a check sample, or add to it. Its tiles come first in everyone's queue."""
    with closing(debrislab.Project(folder)) as project:
        drawn = project.sample(event, flight=flight, tiles=tiles)
    if as_json:
        say_json({"tiles": drawn.tiles})
    else:
        say(f"{drawn_in_words(drawn)} This is step {drawn.step} of the history.")


def totals(
    folder: ProjectFolder,
    event: EventName,
    flight: FlightName = None,
    depth: DepthTexts = None,
    as_json: AsJson = False,
) -> None:
    """Print a flight's debris as its check sample gives it, or what the sample lacks. It needs no model."""
    with closing(debrislab.Project(folder)) as project:
        now = project.totals(event, flight=flight, depth=depth)
    if as_json:
        say_json(asdict(now))
    else:
        for line in totals_in_words(now):
            say(line)
