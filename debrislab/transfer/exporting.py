"""Writing the project's labels out: as a dataset folder, or for another tool."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from consensus.classes import blank_mask
from consensus.errors import DebrislabError
from db.models.predictions import prelabel_mask
from db.tiles.records import get_tile
from debrislab.project.opening import OpenProject
from debrislab.project.tile_users import using_tiles
from debrislab.transfer.choosing import Chosen, ExportResult, choose_unlabelled
from debrislab.transfer.naming import Naming
from debrislab.transfer.publishing import Publication
from debrislab.transfer.records import ForTools, published_record, training_record
from debrislab.transfer.unlabelled import handing_out
from imagery.dataset import write_dataset
from imagery.dataset.writing import Share
from imagery.files.atomic import scratch_folder, whole_folder
from imagery.files.zipping import zip_folder
from imagery.label_formats import EXPORTERS
from imagery.label_formats.interface import LabelledTile
from imagery.progress import Progress, silent

DATASET = "dataset"
EXPORT_FORMATS = (DATASET, *EXPORTERS)
UNLABELLED_FORMATS = tuple(name for name, exporter in EXPORTERS.items() if exporter.takes_unlabelled)


def export_labels(
    project: OpenProject,
    out: Path,
    format: str = DATASET,
    *,
    rule: str | None = None,
    include_held: bool = False,
    names: bool = False,
    unlabelled: bool = False,
    blank: bool = False,
    progress: Progress = silent,
) -> ExportResult:
    """As a new folder, or as an archive if `out` ends in .zip. The same labels give the same bytes."""
    if format not in EXPORT_FORMATS:
        raise DebrislabError(f"There is no format {format!r}. Choose one of: {', '.join(EXPORT_FORMATS)}.")
    if unlabelled:
        if rule or include_held:
            raise DebrislabError("Unlabelled tiles have no masks to merge. Give no rule, and no held tiles.")
        return _export_unlabelled(project, out, format, blank, names, progress)
    if blank:
        raise DebrislabError("Only unlabelled tiles can go out blank. Ask for those too.")
    with using_tiles(project.folder), folder_or_archive(out, progress) as target:
        if format == DATASET:
            return export_dataset(
                project, target, rule=rule, include_held=include_held, names=names, progress=progress
            )
        exporter = EXPORTERS[format]
        with project.store.read() as session, whole_folder(target) as folder:
            chosen = Chosen(project, session, rule, include_held, exporter.needs_place)
            publication = Publication(project, session, chosen, names)
            for_tools = ForTools(session, publication.naming)
            tiles = publication.tiles("Writing labels", progress)
            exporter.write(folder, (for_tools.labelled(*tile) for tile in tiles))
            publication.write_datasheet(folder)
        return publication.result


def _export_unlabelled(
    project: OpenProject, out: Path, format: str, blank: bool, names: bool, progress: Progress
) -> ExportResult:
    if format not in UNLABELLED_FORMATS:
        raise DebrislabError(
            f"Unlabelled tiles go to a labeling tool. Choose the format {' or '.join(UNLABELLED_FORMATS)}."
        )

    def tiles() -> Iterator[LabelledTile]:
        with project.store.read() as session:
            for_tools = ForTools(session, naming)
            for done, tile_id in enumerate(tile_ids):
                progress("Writing tiles", done, len(tile_ids))
                picture = project.picture(tile := get_tile(session, tile_id))
                given = prelabels.get(tile_id)
                start = prelabel_mask(session, tile, given) if given else blank_mask(picture.valid)
                yield for_tools.unlabelled(tile, picture, start)

    with using_tiles(project.folder):
        with project.store.read() as session:
            tile_ids, result = choose_unlabelled(session)
            naming = Naming(session, names)
        with (
            handing_out(project, tile_ids, blank) as prelabels,
            folder_or_archive(out, progress) as target,
            whole_folder(target) as folder,
        ):
            EXPORTERS[format].write(folder, tiles())
    return replace(result, prelabelled=len(prelabels), notes=naming.notes())


@contextmanager
def folder_or_archive(out: Path, progress: Progress) -> Iterator[Path]:
    """Yields where to make a new folder. If `out` ends in .zip, that folder is then packed into it."""
    if out.suffix.lower() != ".zip":
        yield out
        return
    if out.exists():
        raise DebrislabError(f"{out} already exists. Choose a new name.")
    with scratch_folder(out.resolve()) as scratch:
        yield scratch / "content"
        zip_folder(scratch / "content", out, progress)


def export_dataset(
    project: OpenProject,
    out: Path,
    *,
    rule: str | None = None,
    include_held: bool = False,
    names: bool = False,
    share: Share | None = None,
    progress: Progress = silent,
) -> ExportResult:
    """With `share` it is a training set, which has no use for a datasheet or each annotator's own masks."""
    settings, step = project.settings, "Writing the dataset"
    with project.store.read() as session:
        rule = rule or settings.labeling.rule
        chosen = Chosen(project, session, rule, include_held, for_training=bool(share), as_dataset=True)
        write = partial(
            write_dataset,
            rule=chosen.rule,
            settings={**settings.labeling.model_dump(exclude={"rule"}), "include_held": include_held},
            left_out=chosen.result.left_out,
            blur_share=settings.training.prompt_blur_share,
            brightness=settings.training.prompt_brightness,
        )
        if share:
            write(out, (training_record(*tile) for tile in chosen.tiles(step, progress)), share=share)
            return chosen.result
        publication = Publication(project, session, chosen, names)
        records = (published_record(*tile, publication.naming) for tile in publication.tiles(step, progress))
        write(out, records, finish=publication.write_datasheet)
    return publication.result


def export_archive_path(project: OpenProject, job_id: int) -> Path:
    return project.folder / "exports" / f"export-{job_id}.zip"


def remove_other_archives(newest: Path) -> None:
    """The page offers only the newest, and each holds a copy of every image."""
    for path in set(newest.parent.glob("export-*.zip")) - {newest}:
        if path.stem.removeprefix("export-").isdecimal():  # Any other name is the user's own.
            with suppress(OSError):  # Windows keeps a file that is being downloaded.
                path.unlink()
