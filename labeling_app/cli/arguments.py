"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

ProjectFolder = Annotated[Path, typer.Argument(metavar="PROJECT", help="The project's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to serve on.")]
Backbone = Annotated[str, typer.Option(help="clipseg, dinov2, or a folder of transformers weights.")]
