"""Labels in and out."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from consensus.errors import DebrislabError
from consensus.rules import RULES
from labeling_app.cli.arguments import ProjectFolder
from labeling_app.cli.console import say, showing_progress
from labeling_app.workflows.exporting import export_dataset
from labeling_app.workflows.importing import ImportOptions, White, find_masks, import_masks
from labeling_app.workflows.project import Project


class ImportFormat(StrEnum):
    MASKS = "masks"


class ExportFormat(StrEnum):
    DATASET = "dataset"


def import_labels(
    folder: ProjectFolder,
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="A mask, or a folder of masks named as their tiles.")
    ],
    annotator: Annotated[str, typer.Option(help="Whose masks they are. Added if new.")],
    _format: Annotated[ImportFormat, typer.Option("--format", help="Index masks.")] = ImportFormat.MASKS,
    as_consensus: Annotated[bool, typer.Option("--as-consensus", help="Take them as final.")] = False,
    white_is: Annotated[White | None, typer.Option(help="What 255 is in masks of only 0 and 255.")] = None,
) -> None:
    """Take in masks made elsewhere. Each counts as that annotator's vote and mask."""
    with showing_progress() as show:
        options = ImportOptions(annotator, as_consensus, white_is)
        result = import_masks(Project(folder), find_masks(path), options, show)
    if result.problems:
        raise DebrislabError("\n".join([*result.problems, result.summary()]))
    say(result.summary())


def export(
    folder: ProjectFolder,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder.")],
    rule: Annotated[str | None, typer.Option(help=f"{', '.join(RULES)}.  [default: the project's]")] = None,
    include_held: Annotated[
        bool, typer.Option("--include-held", help="Also contested tiles, as merged.")
    ] = False,
    _format: Annotated[
        ExportFormat, typer.Option("--format", help="A dataset folder.")
    ] = ExportFormat.DATASET,
) -> None:
    """Write the complete tiles as a dataset folder, whole or not at all."""
    with showing_progress() as show:
        result = export_dataset(Project(folder), out, rule=rule, include_held=include_held, progress=show)
    say(result.summary())
