"""Reading a dataset folder, ours or one made elsewhere."""

import hashlib
import json
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from consensus.classes import NO_DATA, Mask, Pixels, is_debris, with_no_data
from consensus.errors import DebrislabError
from imagery.dataset.index_masks import read_index_mask
from imagery.dataset.layout import FORMAT_VERSION, IMAGES, MANIFEST, MASKS, PROMPTS, SPLITS, TABLE
from imagery.dataset.links import linked_files
from imagery.dataset.table import read_table
from imagery.files.versions import parse_versioned
from imagery.images import read_picture
from imagery.label_formats.class_lists import ClassList, class_lists_in, read_class_lists
from imagery.label_formats.mask_images import MASK_SUFFIXES

MAX_MANIFEST_BYTES = 10**7


@dataclass(frozen=True)
class DatasetTile:
    name: str
    event: str
    split: str
    positive: bool
    tile_meters: float | None
    image_path: Path
    mask_path: Path
    prompts: tuple[tuple[int, Path], ...] = ()
    class_list: ClassList | None = field(default=None, hash=False)
    block: str = ""
    """Its place, as `block_of` tells it."""

    def read(self) -> tuple[Pixels, Mask]:
        """The image and its mask, which is no-data wherever the image is."""
        picture, mask = read_picture(self.image_path), read_index_mask(self.mask_path, self.class_list)
        if mask.shape != picture.valid.shape:
            raise DebrislabError(
                f"{self.mask_path} is {mask.shape[1]} x {mask.shape[0]} px but its image is "
                f"{picture.valid.shape[1]} x {picture.valid.shape[0]} px. Save the mask at the image's size."
            )
        if self.positive and not is_debris(mask).any() and (mask[picture.valid] == NO_DATA).any():
            raise DebrislabError(
                f"{self.mask_path} holds only 0 and 255, and 255 is no data, but {TABLE} calls the tile "
                "positive. Save its debris as 1 (low density) or 2 (high density)."
            )
        return picture.pixels, with_no_data(mask, picture.valid)

    def prompt_path(self, level: int) -> Path | None:
        """The stored visual prompt of class `level`, if the folder has one."""
        return dict(self.prompts).get(level)


@dataclass(frozen=True)
class Dataset:
    folder: Path
    tiles: list[DatasetTile]

    def split(self, name: str) -> list[DatasetTile]:
        if name not in SPLITS:
            raise DebrislabError(f"There is no split named {name!r}. Choose one of {', '.join(SPLITS)}.")
        return [tile for tile in self.tiles if tile.split == name]

    @cached_property
    def content_hash(self) -> str:
        """Of all that training reads: rows, images, masks and prompts. Row order does not count."""
        digest = hashlib.sha256()
        for tile in sorted(self.tiles, key=lambda tile: tile.name):
            files = [tile.image_path, tile.mask_path, *map(tile.prompt_path, PROMPTS)]
            hashes = [path and hashlib.sha256(path.read_bytes()).hexdigest() for path in files]
            row = [tile.name, tile.event, tile.split, tile.positive, tile.tile_meters, hashes]
            if listed := tile.class_list:
                row.append([listed.by_value, listed.by_colour])
            digest.update(json.dumps(row).encode())
        return digest.hexdigest()


def read_dataset(folder: Path) -> Dataset:
    """Checks the table and that every tile has its two files. Pixels are read on demand."""
    if not (folder / TABLE).is_file():
        raise DebrislabError(
            f"{folder} is not a dataset folder: it has no {TABLE}. `debrislab export` writes one."
        )
    _check_version(folder / MANIFEST)
    linked = linked_files(folder)
    if missing := next((path for path in linked.values() if not path.is_file()), None):
        raise DebrislabError(
            f"{folder} shares its pictures with its project, and {missing} is not there. Check the project. "
            "To use a training set elsewhere, write it whole with `debrislab model dataset`."
        )
    images = _FilesByName(folder, IMAGES, linked, (".png", ".jpg", ".jpeg"))
    masks = _FilesByName(folder, MASKS, linked, MASK_SUFFIXES)
    listed = read_class_lists(class_lists_in(folder / MASKS) or class_lists_in(folder))
    prompts = {level: _FilesByName(folder, subfolder, linked) for level, subfolder in PROMPTS.items()}
    tiles: dict[str, DatasetTile] = {}
    for row in read_table(folder / TABLE):
        name = images.name_for(row.name)
        if name in tiles:
            raise DebrislabError(f"{TABLE} lists {name!r} twice, once without its zeros. Remove one.")
        own_prompts = tuple((level, files[name]) for level, files in prompts.items() if name in files)
        tiles[name] = DatasetTile(
            name,
            row.event,
            row.split,
            row.positive,
            row.tile_meters,
            images[name],
            masks[name],
            own_prompts,
            listed,
            row.block,
        )
    return Dataset(folder, list(tiles.values()))


class _FilesByName:
    """Looks names up in a listing, so that none can lead out of the folder. Earlier suffixes win."""

    def __init__(
        self, dataset: Path, subfolder: str, linked: dict[str, Path], suffixes: tuple[str, ...] = (".png",)
    ) -> None:
        self._folder = dataset / subfolder
        files = {Path(name): path for name, path in linked.items() if name.startswith(f"{subfolder}/")}
        files |= {path: path for path in sorted(self._folder.glob("*"))}
        self._paths = {
            unicodedata.normalize("NFC", named.stem): path
            for suffix in reversed(suffixes)
            for named, path in files.items()
            if named.suffix.lower() == suffix
        }

    def __contains__(self, name: str) -> bool:
        return name in self._paths

    @cached_property
    def _by_number(self) -> dict[str, list[str]]:
        numbered = defaultdict(list)
        for name in filter(str.isdecimal, self._paths):
            numbered[name.lstrip("0") or "0"].append(name)
        return numbered

    def name_for(self, listed: str) -> str:
        """A spreadsheet saves the name 007 as 7. That still means 007 if no other file has the number."""
        fitting = [] if listed in self._paths else self._by_number.get(listed, [])
        return fitting[0] if len(fitting) == 1 else listed

    def __getitem__(self, name: str) -> Path:
        if name not in self._paths:
            cause = "a spreadsheet may have turned the name into a number or a date"
            if not name.isascii() or "?" in name:
                cause = "if the name is garbled, the table is in another code page: save it as CSV UTF-8"
            raise DebrislabError(
                f"{TABLE} lists {name!r}, but {self._folder} has no such file. Add the file, or correct or "
                f"remove the row ({cause})."
            )
        return self._paths[name]


def _check_version(manifest: Path) -> None:
    if not manifest.exists():
        return
    try:
        with manifest.open("rb") as file:
            parse_versioned(file.read(MAX_MANIFEST_BYTES), FORMAT_VERSION, manifest.parent)
    except (OSError, ValueError) as error:
        raise DebrislabError(
            f"{manifest} is damaged or has no format_version. Export again, or delete that file."
        ) from error
