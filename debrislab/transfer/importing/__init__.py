"""Taking in labels made elsewhere (docs/labels.md).

All is read before any mask is stored, so that a dry run and an import find the same faults.
"""

from collections.abc import Sequence
from pathlib import Path

from db.history.steps import Journal
from db.schema.vocabulary import StepKind
from debrislab.project.opening import OpenProject
from debrislab.project.tile_users import using_tiles
from debrislab.transfer.importing.gathering import Gatherer
from debrislab.transfer.importing.options import ImportOptions
from debrislab.transfer.importing.result import ImportResult, Keep
from debrislab.transfer.importing.storing import take_in
from debrislab.transfer.importing.unfinished import hold_back_unopened
from imagery.label_formats.files import label_files
from imagery.label_formats.spool import open_spool
from imagery.progress import Progress, silent

__all__ = ["ImportOptions", "ImportResult", "import_labels"]

MOST_NAMED = 3


def import_labels(
    project: OpenProject,
    paths: Sequence[Path],
    options: ImportOptions,
    progress: Progress = silent,
    lead_id: int | None = None,
    keep: Keep = lambda session, result: None,
) -> ImportResult:
    """A bad label is named among the result's problems, and the rest go in."""
    options = options.checked()
    result = ImportResult(options.dry_run)
    journal = Journal(
        StepKind.IMPORT, lead_id, files=[path.name for path in paths[:MOST_NAMED]], count=len(paths)
    )
    with using_tiles(project.folder), open_spool() as spool:
        with label_files(paths) as files:
            gatherer = Gatherer(project, options, spool, result, keep)
            gathered = gatherer.gather(files, progress)
        if not options.confirm_empty:
            with project.store.read() as session:
                result.maybe_unopened = hold_back_unopened(session, gatherer.frames, gathered)
        gathered = [of_tile for of_tile in gathered if of_tile.arrivals]
        for done, of_tile in enumerate(gathered):
            progress("Comparing masks" if options.dry_run else "Storing masks", done, len(gathered))
            take_in(project, of_tile, options, result, journal, keep)
    return result
