"""Taking in masks made elsewhere."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np

from consensus.classes import HIGH, LOW, NO_DATA, Mask, is_debris, with_no_data
from consensus.errors import DebrislabError
from db import accounts, annotations, decisions
from db.answers import tile_answers
from db.names import clean_name, name_key
from db.packing import unpack
from db.store import Session
from db.tables import Tile
from db.tiles import full_name, get_tile, list_tiles
from db.vocabulary import DecisionKind, Role
from imagery.masks import read_index_mask
from imagery.names import safe_file_name
from imagery.progress import Progress, silent
from labeling_app.workflows.project import Project
from labeling_app.workflows.wording import counted

MASK_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".gif")


class White(StrEnum):
    """What 255 stands for in a mask of only 0 and 255."""

    LOW = "low"
    HIGH = "high"
    NO_DATA = "no-data"


WHITE_VALUES = {White.LOW: LOW, White.HIGH: HIGH, White.NO_DATA: NO_DATA}


@dataclass(frozen=True)
class ImportOptions:
    annotator: str
    as_consensus: bool = False
    white: White | None = None


@dataclass
class ImportResult:
    imported: int = 0
    unchanged: int = 0
    overruled: int = 0
    problems: list[str] = field(default_factory=list)

    def summary(self) -> str:
        again = f" Imported before, and left as they are: {self.unchanged:,}." if self.unchanged else ""
        kept = (
            f" Not taken as final, as a lead has decided the tile: {self.overruled:,}."
            if self.overruled
            else ""
        )
        return f"Imported {counted(self.imported, 'mask')}.{again}{kept}"


def find_masks(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise DebrislabError(f"{path} does not exist. Give a mask file, or a folder of them.")
    folder = path / "masks" if (path / "tiles.csv").is_file() else path
    masks = [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in MASK_SUFFIXES and not file.name.startswith(".") and file.is_file()
    ]
    if not masks:
        raise DebrislabError(f"{path} holds no masks. They are PNG or TIFF files, each named as its tile.")
    return masks


def import_masks(
    project: Project, files: Sequence[Path], options: ImportOptions, progress: Progress = silent
) -> ImportResult:
    """A bad file is named among the result's problems, and the rest go in."""
    clean_name(options.annotator, "annotator")
    result = ImportResult()
    matches = _match_files(project, files, result.problems)
    for done, (tile, file) in enumerate(matches):
        progress("Importing masks", done, len(matches))
        try:
            mask = _read_for(project, tile, file, options.white)
            with project.store.write_politely() as session:
                _store(session, tile, mask, options, result)
        except DebrislabError as error:
            result.problems.append(str(error))
    return result


def _match_files(project: Project, files: Sequence[Path], problems: list[str]) -> list[tuple[Tile, Path]]:
    tiles_called: dict[str, list[Tile]] = defaultdict(list)
    with project.store.read() as session:
        for tile in list_tiles(session):
            for name in (tile.stem, full_name(tile.stem, tile.event_id, tile.origin)):
                tiles_called[name_key(name)].append(tile)

    files_of: dict[Tile, list[Path]] = defaultdict(list)
    for file in files:
        match tiles_called.get(name_key(safe_file_name(file.stem)), []):
            case [tile]:
                files_of[tile].append(file)
            case []:
                problems.append(f"{file.name}: no tile has this name. Ingest its image first, or rename it.")
            case several:
                names = [f"{full_name(t.stem, t.event_id, t.origin)} ({t.event.name})" for t in several]
                problems.append(
                    f"{file.name} fits {len(names)} tiles. Rename it to one of: {', '.join(names)}."
                )
    for tile, rivals in files_of.items():
        if len(rivals) > 1:
            problems.append(
                f"{' and '.join(map(str, rivals))} are all for tile {tile.name}. "
                "Import one annotator at a time."
            )
    return [(tile, rivals[0]) for tile, rivals in files_of.items() if len(rivals) == 1]


def _read_for(project: Project, tile: Tile, file: Path, white: White | None) -> Mask:
    mask, valid = read_index_mask(file), project.picture(tile).valid
    if mask.shape != valid.shape:
        raise DebrislabError(
            f"{file.name} is {mask.shape[1]} x {mask.shape[0]} px, "
            f"but its tile is {tile.width} x {tile.height}. Save it at that size."
        )
    if not is_debris(mask).any() and (mask[valid] == NO_DATA).any():
        if white is None:
            raise DebrislabError(
                f"{file.name} holds only 0 and 255, which doesn't say what 255 is. "
                "Say so with --white-is low, high or no-data."
            )
        mask = np.where(mask == NO_DATA, WHITE_VALUES[white], mask).astype(np.uint8)
    return with_no_data(mask, valid)


def _store(session: Session, matched: Tile, mask: Mask, options: ImportOptions, result: ImportResult) -> None:
    tile = get_tile(session, matched.id)
    if tile.content_hash != matched.content_hash:
        raise DebrislabError(f"Tile {tile.name} was cut again during the import. Import its mask once more.")
    user = accounts.find_user(session, options.annotator) or accounts.add_user(
        session, options.annotator, Role.ANNOTATOR
    )
    is_new = not annotations.was_last_import(session, tile, user.id, mask)
    if is_new:
        annotations.add_mask(session, tile, user.id, mask, seconds=None)
    if options.as_consensus:
        answers = tile_answers(session, tile)
        # Also those undone: importing again must not bring back what a lead has taken away.
        earlier = [d for d in decisions.decisions_on(session, tile) if d.kind is DecisionKind.IMPORTED]
        if answers.is_decided and answers.decision not in earlier:
            result.overruled += 1
        elif not (earlier and np.array_equal(unpack(earlier[-1].mask, tile), mask)):
            decisions.decide(session, answers, user.id, DecisionKind.IMPORTED, mask)
            is_new = True
    result.imported += is_new
    result.unchanged += not is_new
