"""Finding what is missing or altered in a project. Nothing is written, so people can go on working."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from consensus.errors import DebrislabError
from db.engines.interface import RESTORE_REMEDY
from db.engines.store import Store, StoreDamaged
from db.models.catalogue import list_models
from db.schema import revisions
from db.schema.tables import Model
from db.schema.verifying import Kept, tile_files, verify_stored
from debrislab.backup.checksums import CHECKSUMS_FILE, read_checksums
from debrislab.messages.counting import counted
from debrislab.project.database import open_store
from debrislab.project.files import SETTINGS_FILE, require_project, tile_file
from debrislab.project.settings import read_settings
from debrislab.project.tile_users import using_tiles
from debrislab.rounds.model_files import recorded_folders, training_set_folder, was_moved_away
from imagery.dataset.links import LINKS, DamagedLinks, linked_files
from imagery.files.hashes import file_hash
from imagery.images import picture_hash, read_picture
from imagery.progress import Progress, silent

FILE_REMEDY = "Copy the file back from a backup, which is a zip file that holds it under the same path."
REMEDIES = {
    **dict.fromkeys(("tile", "model file", "dataset file"), FILE_REMEDY),
    **dict.fromkeys(("database", *Kept), f"{RESTORE_REMEDY} Check the result: it may take an earlier one."),
}


@dataclass(frozen=True)
class Problem:
    kind: str
    fault: str
    """missing, altered or damaged."""
    name: str
    where: str = ""
    """A path in the project, or whose work it is."""

    def __str__(self) -> str:
        return f"{self.fault.capitalize()} {self.kind}: {self.name}" + (self.where and f" ({self.where})")


@dataclass
class Report:
    checked: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def problems_in_words(self, most_of_a_kind: int | None = None) -> str:
        lines = []
        for kind in dict.fromkeys(problem.kind for problem in self.problems):
            found = [str(problem) for problem in self.problems if problem.kind == kind]
            shown = found[:most_of_a_kind]
            more = [f"... and {len(found) - len(shown):,} more."] if len(shown) < len(found) else []
            lines += ["", *shown, *more, f"Remedy: {REMEDIES[kind]}"]
        return "\n".join(lines).strip()

    def as_json(self) -> dict[str, Any]:
        problems = [asdict(problem) | {"remedy": REMEDIES[problem.kind]} for problem in self.problems]
        return {"ok": not problems, "checked": dict(self.checked), "problems": problems, "notes": self.notes}


def check_project(folder: Path, progress: Progress = silent) -> Report:
    """Takes the folder, since a damaged project may not open."""
    require_project(folder)
    read_settings(folder / SETTINGS_FILE)
    folder, report = folder.resolve(), Report(Counter(database=1))
    try:
        with using_tiles(folder), closing(open_store(folder)) as store:
            _check_database(store, report, progress)
            _check_tiles(folder, store, report, progress)
            _check_models(folder, store, report, progress)
    except StoreDamaged as error:
        said = str(error).removesuffix(RESTORE_REMEDY).strip()
        report.problems.append(Problem("database", "damaged", f"{said} The check could not go on."))
    return report


def _check_database(store: Store, report: Report, progress: Progress) -> None:
    progress("Reading the database", 0, 0)
    with store.read() as session:
        connection = session.connection()
        if not revisions.is_current(connection):
            raise DebrislabError("This project is from an older debrislab. `debrislab status` upgrades it.")
        faults = store.database.damaged_pages(connection)
        if broken := store.database.broken_references(connection):
            faults.append(f"{counted(broken, 'reference')} to rows that are gone")
        report.problems += [Problem("database", "damaged", fault) for fault in faults]
        for done, verdict in enumerate(verify_stored(session)):
            progress("Checking votes and masks", done, 0)
            report.checked[verdict.kept] += 1
            if verdict.fault:
                whose = f"by {verdict.person}" if verdict.person else ""
                report.problems.append(Problem(verdict.kept, verdict.fault, f"tile {verdict.tile}", whose))


def _check_tiles(folder: Path, store: Store, report: Report, progress: Progress) -> None:
    with store.read() as session:
        tiles = tile_files(session)
    for done, (name, content_hash) in enumerate(tiles):
        progress("Checking tiles", done, len(tiles))
        report.checked["tile"] += 1
        if fault := _tile_fault(folder / tile_file(content_hash), content_hash):
            report.problems.append(Problem("tile", fault, name, tile_file(content_hash)))


def _tile_fault(path: Path, content_hash: str) -> str | None:
    if not path.exists():
        return "missing"
    try:
        return None if picture_hash(read_picture(path)) == content_hash else "altered"
    except DebrislabError:
        return "damaged"


def _check_models(folder: Path, store: Store, report: Report, progress: Progress) -> None:
    while True:
        recorded = recorded_folders(folder)
        with store.read() as session:
            models = list_models(session)
        found = _model_faults(folder, models, progress)
        if recorded <= recorded_folders(folder):
            break
    report.checked.update(found.checked)
    report.problems += found.problems
    report.notes += found.notes


def _model_faults(folder: Path, models: Sequence[Model], progress: Progress) -> Report:
    """A picture that several training sets share is read once, and named under the newest."""
    report, seen = Report(), set[Path]()
    for model in models:
        kinds = {
            "model file": folder / model.folder if model.folder else None,
            "dataset file": training_set_folder(folder, model),
        }
        if was_moved_away(folder, model):
            report.notes.append(f"The training set of model {model.id} was moved away, and is not checked.")
            del kinds["dataset file"]
        for kind, inside in kinds.items():
            has_links = kind == "dataset file" and model.shares_pictures
            for path, fault in _folder_faults(inside, has_links, seen, progress) if inside else ():
                report.checked[kind] += 1
                if fault:
                    where = (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
                    where += "/" * (path == inside)
                    report.problems.append(Problem(kind, fault, f"model {model.id}", where))
    return report


def _folder_faults(
    folder: Path, has_links: bool, seen: set[Path], progress: Progress
) -> Iterator[tuple[Path, str | None]]:
    """For each file that the folder had when it was made. If they can't be told, for what tells them."""
    try:
        recorded, linked = read_checksums(folder), linked_files(folder)
    except FileNotFoundError:
        yield folder / CHECKSUMS_FILE if folder.exists() else folder, "missing"
        return
    except (OSError, ValueError, DamagedLinks) as error:
        yield folder / (LINKS if isinstance(error, DamagedLinks) else CHECKSUMS_FILE), "damaged"
        return
    if has_links and not (folder / LINKS).exists():
        yield folder / LINKS, "missing"
        return
    for done, (name, sha256) in enumerate(recorded.items()):
        progress(f"Checking {folder.parent.name}/{folder.name}", done, len(recorded))
        if (path := linked.get(name, folder / name)) not in seen:
            seen.add(path)
            try:
                yield path, None if file_hash(path) == sha256 else "altered"
            except OSError:
                yield path, "damaged" if path.exists() else "missing"
