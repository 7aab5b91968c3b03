"""Writing the project's labels as a dataset folder."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from consensus.errors import DebrislabError
from db.answers import tile_answers
from db.counts import count_tiles
from db.packing import unpack
from db.store import Session
from db.tables import Tile
from db.tiles import list_tiles
from db.vocabulary import TileState
from imagery.dataset import DatasetRecord, write_dataset
from imagery.progress import Progress, silent
from labeling_app.workflows.merging import Merger
from labeling_app.workflows.project import Project
from labeling_app.workflows.wording import counted

WHY_LEFT_OUT = {
    TileState.POOL: "in no round yet",
    TileState.VOTING: "waiting for votes",
    TileState.PAINTING: "waiting for masks",
    TileState.HELD: "held for a lead",
    TileState.EXCLUDED: "excluded by a lead",
}


@dataclass(frozen=True)
class ExportResult:
    tiles: int
    left_out: dict[str, int]
    """By tile state."""

    def summary(self) -> str:
        return f"Exported {counted(self.tiles, 'tile')}. {self.why_left_out()}"

    def why_left_out(self) -> str:
        reasons = [f"{count:,} {WHY_LEFT_OUT[TileState(state)]}" for state, count in self.left_out.items()]
        total = counted(sum(self.left_out.values()), "tile")
        return f"Left out {total}: {', '.join(reasons)}." if reasons else "None was left out."


def export_dataset(
    project: Project,
    out: Path,
    *,
    rule: str | None = None,
    include_held: bool = False,
    with_annotators: bool = True,
    progress: Progress = silent,
) -> ExportResult:
    """Of one moment in the project, even while people go on labeling."""
    settings = project.settings
    rule = rule or settings.labeling.rule
    with project.store.read() as session:
        merger = Merger(project, session, rule)
        tiles = list_tiles(session, [TileState.COMPLETE, *([TileState.HELD] if include_held else [])])
        # A reopened tile can be held with nobody's mask on it, and blank would then be a wrong label.
        tiles = [
            tile for tile in tiles if tile.state is TileState.COMPLETE or tile_answers(session, tile).masks
        ]
        result = ExportResult(len(tiles), _left_out(session, tiles))
        if not tiles:
            raise DebrislabError(
                f"No tile is complete yet. {result.why_left_out()} Label more, or settle held tiles."
            )

        def records() -> Iterator[DatasetRecord]:
            for done, tile in enumerate(tiles):
                progress("Writing the dataset", done, len(tiles))
                yield _record(project, session, tile, merger)

        write_dataset(
            out,
            records(),
            rule=rule,
            settings={**settings.labeling.model_dump(exclude={"rule"}), "include_held": include_held},
            left_out=result.left_out,
            blur_share=settings.training.prompt_blur_share,
            brightness=settings.training.prompt_brightness,
            with_annotators=with_annotators,
        )
    return result


def _left_out(session: Session, exported: list[Tile]) -> dict[str, int]:
    remaining: Counter[TileState] = Counter()
    for group in count_tiles(session):
        remaining[group.state] += group.tiles
    remaining.subtract(tile.state for tile in exported)
    return {state.value: remaining[state] for state in WHY_LEFT_OUT if remaining[state]}


def _record(project: Project, session: Session, tile: Tile, merger: Merger) -> DatasetRecord:
    answers = tile_answers(session, tile)
    meters = tile.meters_per_pixel and round(tile.meters_per_pixel * max(tile.width, tile.height), 3)
    return DatasetRecord(
        name=tile.name,
        event=tile.event.name,
        split=tile.split.value,
        tile_meters=meters,
        picture=project.picture(tile),
        mask=merger.final(answers),
        annotator_masks={answer.user.name: unpack(answer.mask, tile) for answer in answers.masks},
        extra={"state": "settled" if tile.settled else tile.state.value},
    )


def export_archive_path(project: Project, job_id: int) -> Path:
    return project.folder / "exports" / f"dataset-{job_id}.zip"
