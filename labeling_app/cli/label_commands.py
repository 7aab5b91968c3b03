"""Labels in and out."""

import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from consensus.errors import DebrislabError
from consensus.rules import RULES
from db.schema.vocabulary import StepKind
from debrislab import Incomplete, Project
from debrislab.project.history import list_steps
from debrislab.transfer.exporting import DATASET, EXPORT_FORMATS
from imagery.label_formats import EXPORTERS, IMPORTERS
from imagery.label_formats.legend import MEANINGS
from labeling_app.cli.arguments import ProjectFolder
from labeling_app.cli.console import note, say, showing_progress
from labeling_app.cli.running import if_stopped
from labeling_app.wording.results import export_in_words, import_in_words
from labeling_app.wording.steps import step_in_words


def import_labels(
    folder: ProjectFolder,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders or zip archives.")],
    annotator: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose labels they are, unless the files say.")
    ] = None,
    format: Annotated[str, typer.Option(metavar="FORMAT", help=f"{', '.join(IMPORTERS)}.")] = "masks",
    as_consensus: Annotated[bool, typer.Option("--as-consensus", help="Take them as final.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would happen.")] = False,
    mapped: Annotated[
        list[str] | None,
        typer.Option(
            "--map", metavar="NAME=CLASS", help=f"What a name, colour or value is: {', '.join(MEANINGS)}."
        ),
    ] = None,
    white_is: Annotated[
        Literal["low", "high", "no-data"] | None, typer.Option(help="What 255 is in masks of only 0 and 255.")
    ] = None,
    person: Annotated[
        list[str] | None, typer.Option(metavar="THEIRS=OURS", help="Who a person in the files is here.")
    ] = None,
    event: Annotated[str | None, typer.Option(metavar="NAME", help="Match only this event's tiles.")] = None,
    flight: Annotated[
        str | None, typer.Option(metavar="NAME", help="Match only this flight's tiles.")
    ] = None,
    class_field: Annotated[
        str | None, typer.Option(metavar="NAME", help="The GeoJSON property that holds the class.")
    ] = None,
    ignore_folders: Annotated[
        bool, typer.Option("--ignore-folders", help="Match images by name alone.")
    ] = False,
    confirm_empty: Annotated[
        bool, typer.Option("--confirm-empty", help="Empty frames were all looked at, and show no debris.")
    ] = False,
) -> None:
    """Take in labels made elsewhere. Each counts as its annotator's vote and mask."""
    project = Project(folder)
    with _naming_its_step(project, folder), showing_progress() as show:
        try:
            result = project.import_labels(
                paths,
                annotator=annotator,
                format=format,
                as_consensus=as_consensus,
                dry_run=dry_run,
                map=_pairs(mapped, "--map", "rubble=high"),
                white_is=white_is,
                person=_pairs(person, "--person", "ana@example.org=Ana"),
                event=event,
                flight=flight,
                class_field=class_field,
                ignore_folders=ignore_folders,
                confirm_empty=confirm_empty,
                progress=show,
            )
        except Incomplete as error:
            result = error.result
    say(import_in_words(result))
    if result.problems:
        raise DebrislabError("\n".join(result.problems))


@contextmanager
def _naming_its_step(project: Project, folder: Path) -> Iterator[None]:
    """However the import ends. If it is cut short, the history tells how much of it was stored."""
    began, finished = time.time(), False
    try:
        yield
        finished = True
    finally:
        since = (step for step in list_steps(project) if step.created_at >= began)
        step = next((step for step in since if step.kind is StepKind.IMPORT and step.user is None), None)
        if step and not finished:
            say(step_in_words(step))
        if step:
            note(f"To take it back: debrislab undo {shlex.quote(str(folder))} {step.id}")
        if not finished:
            note("The rest was not imported. The same command goes on." if step else "No label was imported.")


def _pairs(given: list[str] | None, option: str, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given or []:
        left, _, right = (part.strip() for part in pair.rpartition("="))
        if not left or not right or pairs.setdefault(left, right) != right:
            raise DebrislabError(f"{option} is {pair!r}. Give it once for each name, as in {example}.")
    return pairs


def export(
    folder: ProjectFolder,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder, or a file that ends in .zip.")],
    rule: Annotated[str | None, typer.Option(help=f"{', '.join(RULES)}.  [default: the project's]")] = None,
    include_held: Annotated[
        bool, typer.Option("--include-held", help="Also contested tiles, as merged.")
    ] = False,
    format: Annotated[str, typer.Option(metavar="FORMAT", help=f"{', '.join(EXPORT_FORMATS)}.")] = DATASET,
    names: Annotated[bool, typer.Option("--names", help="Real names, in place of pseudonyms.")] = False,
    unlabelled: Annotated[
        bool,
        typer.Option("--unlabelled", help="The tiles that wait for answers, for CVAT or Label Studio."),
    ] = False,
    blank: Annotated[
        bool, typer.Option("--blank", help="Unlabelled tiles without their pre-labels.")
    ] = False,
) -> None:
    """Write the complete tiles as a dataset or for another tool, whole or not at all."""
    with if_stopped("Nothing was exported."), showing_progress() as show:
        result = Project(folder).export(
            out,
            format=format,
            rule=rule,
            include_held=include_held,
            names=names,
            unlabelled=unlabelled,
            blank=blank,
            progress=show,
        )
    say(export_in_words(result))
    if format == "cvat":
        note(EXPORTERS[format].hint)
