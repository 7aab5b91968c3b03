"""Writing the project's labels out: as a dataset folder, or for another tool."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from consensus.classes import Mask, blank_mask, with_no_data
from consensus.errors import DebrislabError
from db.engines.store import Session
from db.review.answers import TileAnswers, tile_answers
from db.schema.names import name_key
from db.schema.packing import unpack
from db.schema.tables import Tile
from db.schema.vocabulary import Stage, TileState
from db.statistics.counts import count_tiles
from db.tiles.lookups import renamed_tiles, tile_ids_by_name
from db.tiles.records import full_name, get_tile
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.project.tile_users import using_tiles
from debrislab.review.merging import Merger
from debrislab.transfer.tile_footprints import footprint_of
from imagery.dataset import DatasetRecord, write_dataset
from imagery.dataset.writing import Share
from imagery.files.atomic import scratch_folder, whole_folder
from imagery.files.names import safe_file_name
from imagery.files.zipping import zip_folder
from imagery.images import Picture
from imagery.label_formats import EXPORTERS
from imagery.label_formats.interface import LabelledTile
from imagery.progress import Progress, silent

DATASET = "dataset"
EXPORT_FORMATS = (DATASET, *EXPORTERS)
PLAIN = "plain"
WHY_LEFT_OUT = {
    TileState.POOL.value: "in no round yet",
    TileState.VOTING.value: "waiting for votes",
    TileState.PAINTING.value: "waiting for masks",
    TileState.HELD.value: "held for a lead",
    TileState.EXCLUDED.value: "excluded by a lead",
    PLAIN: "not georeferenced",
}


@dataclass(frozen=True)
class ExportResult:
    tiles: int
    left_out: dict[str, int]
    """By the keys of WHY_LEFT_OUT."""

    def why_left_out(self) -> str:
        reasons = [f"{count:,} {WHY_LEFT_OUT[reason]}" for reason, count in self.left_out.items()]
        total = counted(sum(self.left_out.values()), "tile")
        return f"Left out {total}: {', '.join(reasons)}." if reasons else "None was left out."


def export_labels(
    project: OpenProject,
    out: Path,
    format: str = DATASET,
    *,
    rule: str | None = None,
    include_held: bool = False,
    progress: Progress = silent,
) -> ExportResult:
    """As a new folder, or as an archive if `out` ends in .zip. The same labels give the same bytes."""
    if format not in EXPORT_FORMATS:
        raise DebrislabError(f"There is no format {format!r}. Choose one of: {', '.join(EXPORT_FORMATS)}.")
    with using_tiles(project.folder), folder_or_archive(out, progress) as target:
        if format == DATASET:
            return export_dataset(project, target, rule=rule, include_held=include_held, progress=progress)
        exporter = EXPORTERS[format]
        with project.store.read() as session, whole_folder(target) as folder:
            chosen = _Chosen(project, session, rule, include_held, exporter.needs_place)
            shared = {name_key(stem) for _, stem in renamed_tiles(session)}
            exporter.write(
                folder, (_labelled(*tile, shared) for tile in chosen.tiles("Writing labels", progress))
            )
        return chosen.result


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
    share: Share | None = None,
    progress: Progress = silent,
) -> ExportResult:
    """With `share` it is a training set, which has no use for each annotator's own masks."""
    settings = project.settings
    rule = rule or settings.labeling.rule
    with project.store.read() as session:
        chosen = _Chosen(project, session, rule, include_held)
        write_dataset(
            out,
            (_record(*tile) for tile in chosen.tiles("Writing the dataset", progress)),
            rule=rule,
            settings={**settings.labeling.model_dump(exclude={"rule"}), "include_held": include_held},
            left_out=chosen.result.left_out,
            blur_share=settings.training.prompt_blur_share,
            brightness=settings.training.prompt_brightness,
            with_annotators=share is None,
            share=share,
        )
    return chosen.result


def export_archive_path(project: OpenProject, job_id: int) -> Path:
    return project.folder / "exports" / f"export-{job_id}.zip"


def remove_other_archives(newest: Path) -> None:
    """The page offers only the newest, and each holds a copy of every image."""
    for path in set(newest.parent.glob("export-*.zip")) - {newest}:
        if path.stem.removeprefix("export-").isdecimal():  # Any other name is the user's own.
            with suppress(OSError):  # Windows keeps a file that is being downloaded.
                path.unlink()


class _Chosen:
    """The tiles to export, as of one moment in the project, even while people go on labeling."""

    def __init__(
        self,
        project: OpenProject,
        session: Session,
        rule: str | None,
        include_held: bool,
        on_grid: bool = False,
    ) -> None:
        self._project, self._session, self._merger = project, session, Merger(project, session, rule)
        self._tile_ids: list[int] = []
        remaining: Counter[str] = Counter()
        for group in count_tiles(session):
            remaining[group.state.value] += group.tiles
        for tile_id in tile_ids_by_name(session, [TileState.COMPLETE, *[TileState.HELD] * include_held]):
            tile = get_tile(session, tile_id)
            # A reopened tile can be held with nobody's mask on it, and blank would then be a wrong label.
            if tile.state is TileState.HELD and not tile_answers(session, tile).masks:
                continue
            remaining[tile.state.value] -= 1
            if on_grid and tile.cell_column is None:
                remaining[PLAIN] += 1
            else:
                self._tile_ids.append(tile_id)
        left_out = {reason: remaining[reason] for reason in WHY_LEFT_OUT if remaining[reason]}
        self.result = ExportResult(len(self._tile_ids), left_out)
        if PLAIN in left_out and not self._tile_ids:
            raise DebrislabError("No complete tile is georeferenced, as this format needs. Choose another.")
        if not self._tile_ids:
            raise DebrislabError(
                f"No tile is complete yet. {self.result.why_left_out()} Label more, or settle held tiles."
            )

    def tiles(self, step: str, progress: Progress) -> Iterator[tuple[TileAnswers, Picture, Mask]]:
        """With their final masks."""
        for done, tile_id in enumerate(self._tile_ids):
            progress(step, done, len(self._tile_ids))
            answers = tile_answers(self._session, get_tile(self._session, tile_id))
            picture = self._project.picture(answers.tile)
            yield answers, picture, with_no_data(self._merger.final(answers), picture.valid)


def _own_masks(answers: TileAnswers) -> dict[str, Mask]:
    return {answer.user.name: unpack(answer.mask, answers.tile) for answer in answers.masks}


def _record(answers: TileAnswers, picture: Picture, mask: Mask) -> DatasetRecord:
    tile = answers.tile
    meters = tile.meters_per_pixel and round(tile.meters_per_pixel * max(tile.width, tile.height), 3)
    return DatasetRecord(
        name=tile.name,
        event=tile.event.name,
        split=tile.split.value,
        tile_meters=meters,
        picture=picture,
        mask=mask,
        annotator_masks=_own_masks(answers),
        extra={"state": "settled" if tile.settled else tile.state.value},
    )


def _labelled(answers: TileAnswers, picture: Picture, mask: Mask, shared_stems: set[str]) -> LabelledTile:
    tile = answers.tile
    # Where nobody saw debris nobody painted, and a vote is as good as an empty mask.
    voters = answers.votes if answers.stage is Stage.VOTE else []
    own = {vote.user.name: blank_mask(picture.valid) for vote in voters} | _own_masks(answers)
    return LabelledTile(
        name=_unmistakable_name(tile, shared_stems),
        event=tile.event.name,
        split=tile.split.value,
        picture=picture,
        mask=mask,
        answers=own,
        place=footprint_of(tile.id, tile.flight, tile.cell_column, tile.cell_row),
    )


def _unmistakable_name(tile: Tile, shared_stems: set[str]) -> str:
    """One that fits no other tile when the labels come back."""
    is_shared = name_key(tile.stem) in shared_stems
    return safe_file_name(full_name(tile.stem, tile.flight_id, tile.origin) if is_shared else tile.name)
