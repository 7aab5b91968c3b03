"""The vector layers that a lead gave an event. Each file has a numbered folder of its own."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from consensus.errors import DebrislabError
from debrislab.project.opening import OpenProject
from debrislab.project.uploads import batch_folder, new_batch
from imagery.files.atomic import remove_whole, whole_folder, write_whole
from imagery.files.disk_space import require_room
from imagery.files.names import safe_file_name
from imagery.layers import ACCEPTED, SHAPEFILE_PARTS, SUFFIXES, LayerFile, LayerKind, read_layers
from imagery.layers.reading import require_few_layers

UPLOAD_SUFFIXES = tuple(dict.fromkeys(suffix for suffix in SUFFIXES + SHAPEFILE_PARTS if suffix != ".gdb"))
CHOICE_FILE = "layers.txt"
"""Beside a stored file: the names of its layers that are used, one a line."""


def layers_folder(project: OpenProject, event_id: int) -> Path:
    return project.folder / "zones" / f"event-{event_id}"


def as_upload(paths: Sequence[Path]) -> dict[str, bytes]:
    """What a browser would send of these: a Shapefile with its other parts, and a File Geodatabase zipped."""
    files: dict[str, bytes] = {}
    for path in dict.fromkeys(paths):
        if path.suffix.lower() == ".gdb" and path.is_dir():
            own = {f"{path.name}.zip": _zipped(path)}
        elif path.is_file():
            names = {
                f"{path.stem}{part}".lower() for part in SHAPEFILE_PARTS if path.suffix.lower() == ".shp"
            }
            parts = [path, *(part for part in path.parent.iterdir() if part.name.lower() in names)]
            own = {part.name: part.read_bytes() for part in parts}
        else:
            raise DebrislabError(f"{path} is not a file. {ACCEPTED}")
        if own.keys() & files.keys():
            raise _same_name(path.name)
        files |= own
    return files


def _zipped(folder: Path) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in folder.iterdir():
            if path.suffix.lower() in (".gdbtable", ".gdbtablx"):
                archive.writestr(f"{folder.name}/{path.name}", path.read_bytes())
    return buffer.getvalue()


def offer_layers(project: OpenProject, files: Mapping[str, bytes]) -> str:
    """Sets them aside for `LayerShelf.update`. A job does that, so that no file can stall the server."""
    mains = [name for name in files if Path(name).suffix.lower() in SUFFIXES]
    numbers = {_key(name): number for number, name in enumerate(mains)}
    for name in files:
        if _key(name) not in numbers:
            raise DebrislabError(f"{name} is no layer, nor a part of a Shapefile given with it. {ACCEPTED}")
        if name in mains and mains[numbers[_key(name)]] != name:
            raise _same_name(name)
    require_room(project.folder, sum(map(len, files.values())))
    with whole_folder(_offer_folder(project, offer := new_batch())) as folder:
        for name, content in files.items():
            (own := folder / str(numbers[_key(name)])).mkdir(exist_ok=True)
            (own / f"{safe_file_name(Path(name).stem)}{Path(name).suffix.lower()}").write_bytes(content)
    return offer


@dataclass(frozen=True)
class LayerShelf:
    """An event's files of one kind."""

    project: OpenProject
    event_id: int
    kind: LayerKind

    def files(self) -> list[LayerFile]:
        """The oldest first. One that replaces another takes its place."""
        # Version 0.1.0 kept one file of zones, in the event's folder itself.
        folders = [self._folder] if self.kind.noun == "zones" else []
        by_name = {_key(file.path.name): file for file in _files_in([*folders, *self._own_folders()])}
        return list(by_name.values())

    def update(self, offer: str | None, wanted: Sequence[str] = (), dropped: Sequence[str] = ()) -> None:
        """Nothing changes unless all that is new can be read. A file replaces one of the same name.

        `wanted` are layers of the offered files or, without any, of the stored ones.
        """
        stored = self.files()
        offered = _offered(self.project, offer) if offer else []
        try:
            going = [self._named(name) for name in dropped]
            staying = [file for file in stored if file not in going]
            coming = {_key(file.path.name) for file in offered}
            others = [file for file in staying if _key(file.path.name) not in coming]
            changed = self._with_choices(offered, others, staying, wanted)
        except DebrislabError as error:
            if offer:
                remove_whole(_offer_folder(self.project, offer))
            kept = f" The event keeps {', '.join(file.path.name for file in stored)}." if stored else ""
            raise DebrislabError(f"{error}{kept}") from error
        for file in changed:
            write_whole(file.path.with_name(CHOICE_FILE), "\n".join(file.chosen).encode(errors="replace"))
        for file in going:
            self._remove(_key(file.path.name))
        for file in offered:
            self._put(file)
        if offer:
            remove_whole(_offer_folder(self.project, offer))

    def _named(self, name: str) -> LayerFile:
        """With or without its suffix."""
        stored = self.files()
        for file in stored:
            if name.casefold() in (
                file.path.name.casefold(),
                file.path.stem.casefold(),
                _key(file.path.name),
            ):
                return file
        known = ", ".join(file.path.name for file in stored) or "none"
        raise DebrislabError(f"The event has no {self.kind.noun} named {name!r}. It has: {known}.")

    def _with_choices(
        self,
        offered: list[LayerFile],
        others: list[LayerFile],
        staying: list[LayerFile],
        wanted: Sequence[str],
    ) -> list[LayerFile]:
        """Reads the files whose choice of layers is new, and returns them with that choice."""
        earlier = {_key(file.path.name): file.chosen for file in staying}
        files = [LayerFile(file.path, earlier.get(_key(file.path.name), ())) for file in offered]
        files += [file for file in others if not file.chosen or (wanted and not offered)]
        layers = read_layers(files, self.kind, wanted)
        require_few_layers(
            len(layers) + sum(len(file.chosen) for file in others if file not in files), self.kind
        )
        return [
            LayerFile(file.path, tuple(layer.name for layer in layers if layer.path == file.path))
            for file in files
        ]

    @property
    def _folder(self) -> Path:
        return layers_folder(self.project, self.event_id)

    def _own_folders(self) -> list[Path]:
        """Each is named for its place among the others, and the version of the file in that place."""
        return sorted(self._folder.glob(f"{self.kind.noun}-*-*/"), key=_place_and_version)

    def _put(self, file: LayerFile) -> None:
        """The file that it replaces goes only afterwards, so a kill leaves one of the two."""
        key, folders = _key(file.path.name), self._own_folders()
        place, version = max(map(_place_and_version, folders), default=(0, 0))[0] + 1, 0
        for old in self.files():
            if _key(old.path.name) == key:
                place, version = _place_and_version(old.path.parent) if old.path.parent in folders else (0, 0)
        self._folder.mkdir(parents=True, exist_ok=True)
        kept = file.path.parent.rename(self._folder / f"{self.kind.noun}-{place}-{version + 1}")
        self._remove(key, but=kept)

    def _remove(self, key: str, but: Path | None = None) -> None:
        for file in _files_in(self._own_folders()):
            if _key(file.path.name) == key and file.path.parent != but:
                remove_whole(file.path.parent)
        if self.kind.noun == "zones":
            for path in self._folder.iterdir():
                if path.suffix in UPLOAD_SUFFIXES and _key(path.name) == key:
                    path.unlink()


def _place_and_version(folder: Path) -> tuple[int, int]:
    _, place, version = folder.name.split("-")
    return int(place), int(version)


def _files_in(folders: Sequence[Path]) -> list[LayerFile]:
    files = []
    for folder in folders:
        if path := next((path for path in folder.glob("*") if path.suffix.lower() in SUFFIXES), None):
            choice = folder / CHOICE_FILE
            chosen = choice.read_text(encoding="utf-8").splitlines() if choice.exists() else ()
            files.append(LayerFile(path, tuple(chosen)))
    return files


def _offer_folder(project: OpenProject, offer: str) -> Path:
    return batch_folder(project.folder / "imports", offer)


def _offered(project: OpenProject, offer: str) -> list[LayerFile]:
    if files := _files_in(sorted(_offer_folder(project, offer).glob("*/"), key=lambda path: int(path.name))):
        return files
    raise DebrislabError("These files are no longer in the project. Upload them again.")


def _key(name: str) -> str:
    return safe_file_name(Path(name).stem).casefold().removesuffix(".gdb")


def _same_name(name: str) -> DebrislabError:
    return DebrislabError(f"Two files are named {Path(name).stem}. Give only one, or rename the other.")
