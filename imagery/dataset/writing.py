"""Writing a dataset folder, whole or not at all."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from consensus.classes import Mask, is_debris, with_no_data
from consensus.errors import DebrislabError
from consensus.prompts import BLUR_SHARE, BRIGHTNESS, visual_prompt
from imagery.dataset.layout import ANNOTATORS, FORMAT_VERSION, IMAGES, MANIFEST, MASKS, PROMPTS, SPLITS, TABLE
from imagery.dataset.links import write_links
from imagery.dataset.reading import read_dataset
from imagery.dataset.table import Row, write_table
from imagery.files.atomic import whole_folder
from imagery.files.names import DistinctNames
from imagery.images import Picture, encode_picture
from imagery.masks import encode_mask

Share = Callable[[bytes, Picture | None], str]
"""Takes a PNG, and its picture if it is a tile's. Returns the path in the project that holds those bytes."""


@dataclass(frozen=True)
class DatasetRecord:
    name: str
    event: str
    split: str
    tile_meters: float | None
    picture: Picture
    mask: Mask
    annotator_masks: dict[str, Mask] = field(default_factory=dict)
    extra: dict[str, str] = field(default_factory=dict)
    """Further columns of tiles.csv."""


def write_dataset(
    out: Path,
    records: Iterable[DatasetRecord],
    *,
    rule: str,
    settings: Mapping[str, Any],
    left_out: Mapping[str, int],
    blur_share: float = BLUR_SHARE,
    brightness: float = BRIGHTNESS,
    share: Share | None = None,
    finish: Callable[[Path, str], None] = lambda folder, content_hash: None,
) -> dict[str, Any]:
    """Writes `records` one at a time, and returns the content of dataset.json.

    `left_out` (tiles by reason) is read after the last record, so the iterator may fill it.
    With `share`, the folder gets links in place of its pictures. `finish` may add files before it appears.
    """
    try:
        with whole_folder(out) as folder:
            writer = _TileWriter(folder, blur_share, brightness, share)
            rows = [writer.write(record) for record in records]
            if not rows:
                raise DebrislabError(_nothing_to_write(left_out))
            write_table(folder / TABLE, rows)
            if share:
                write_links(folder, writer.links)
            content_hash = read_dataset(folder).content_hash
            manifest = {
                "format_version": FORMAT_VERSION,
                "rule": rule,
                "settings": dict(settings),
                "prompts": {"blur_share": blur_share, "brightness": brightness},
                "counts": _counts(rows),
                "left_out": dict(left_out),
                "annotators": writer.annotator_folders,
                "content_hash": content_hash,
            }
            text = json.dumps(manifest, indent=2, sort_keys=True, ensure_ascii=False)
            (folder / MANIFEST).write_bytes(f"{text}\n".encode())
            finish(folder, content_hash)
    except OSError as error:
        raise DebrislabError(
            f"{out} could not be written ({error}). Free some space, or choose another folder."
        ) from error
    return manifest


class _TileWriter:
    def __init__(self, folder: Path, blur_share: float, brightness: float, share: Share | None) -> None:
        self.links: dict[str, str] = {}
        self._share = share
        self.annotator_folders: dict[str, str] = {}
        self._folder = folder
        self._blur_share = blur_share
        self._brightness = brightness
        self._tile_names = DistinctNames()
        self._annotator_names = DistinctNames()

    def write(self, record: DatasetRecord) -> Row:
        name, picture = self._tile_names.claim(record.name), record.picture
        mask = with_no_data(record.mask, picture.valid)
        self._put(IMAGES, name, encode_picture(picture), picture)
        self._put(MASKS, name, encode_mask(mask))
        for level, subfolder in PROMPTS.items():
            if (mask == level).any():
                prompt = visual_prompt(picture.pixels, mask, level, self._blur_share, self._brightness)
                self._put(subfolder, name, encode_picture(Picture(prompt, picture.valid)))
        for annotator in sorted(record.annotator_masks):
            own = with_no_data(record.annotator_masks[annotator], picture.valid)
            self._put(f"{ANNOTATORS}/{self._folder_of(annotator)}", name, encode_mask(own))
        positive = bool(is_debris(mask).any())
        return Row(name, record.event, record.split, positive, record.tile_meters, record.extra)

    def _folder_of(self, annotator: str) -> str:
        if annotator not in self.annotator_folders:
            self.annotator_folders[annotator] = self._annotator_names.claim(annotator)
        return self.annotator_folders[annotator]

    def _put(self, subfolder: str, name: str, png: bytes, tile: Picture | None = None) -> None:
        if self._share:
            self.links[f"{subfolder}/{name}.png"] = self._share(png, tile)
            return
        (self._folder / subfolder).mkdir(parents=True, exist_ok=True)
        (self._folder / subfolder / f"{name}.png").write_bytes(png)


def _counts(rows: list[Row]) -> dict[str, int]:
    positive = sum(row.positive for row in rows)
    by_split = Counter(row.split for row in rows)
    totals = {"tiles": len(rows), "positive": positive, "negative": len(rows) - positive}
    return totals | {split: by_split[split] for split in SPLITS}


def _nothing_to_write(left_out: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.items() if count)
    detail = f" (left out: {reasons})" if reasons else ""
    return f"No tile is complete yet, so there is no dataset to write{detail}. Finish some tiles first."
