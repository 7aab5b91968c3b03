"""A map is made, stored and read in square blocks, so that its size never decides the memory it needs."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from consensus.classes import NO_DATA, Mask
from imagery.files.atomic import write_whole
from imagery.images import Picture, load_image, read_picture
from imagery.masks import encode_mask

Block = tuple[int, int]
"""(column, row). Rows count northwards, as those of `imagery.ingest.Grid` do."""
Amend = Callable[[Block, Mask], Mask]

PREVIEW_PIXELS = 448


@dataclass(frozen=True)
class BlockGrid:
    """Block (column, row) spans eastings from column * block_meters and northings from row * block_meters."""

    epsg: int
    meters_per_pixel: float
    block_pixels: int

    @property
    def crs(self) -> str:
        return f"EPSG:{self.epsg}"

    @property
    def block_meters(self) -> float:
        return self.block_pixels * self.meters_per_pixel

    def bounds(self, block: Block) -> tuple[float, float, float, float]:
        """(west, south, east, north)."""
        (column, row), side = block, self.block_meters
        return column * side, row * side, (column + 1) * side, (row + 1) * side

    def corner(self, block: Block) -> tuple[int, int]:
        """The north-west one, as (x, y) in map pixels, which count east and south from the CRS's origin.

        Neighbouring blocks meet exactly in these whole numbers, which they need not do in metres.
        """
        column, row = block
        return column * self.block_pixels, -(row + 1) * self.block_pixels


def in_reading_order(blocks: Iterable[Block]) -> list[Block]:
    """North to south, and west to east within a row."""
    return sorted(blocks, key=lambda block: (-block[1], block[0]))


def preview_of(picture: Picture) -> bytes:
    """A block's imagery as a small WebP file."""
    image = Image.fromarray(np.dstack([picture.pixels, picture.valid * np.uint8(255)]))
    image.thumbnail((PREVIEW_PIXELS, PREVIEW_PIXELS), Image.Resampling.BOX)
    # A faint edge would read back as data.
    image.putalpha(image.getchannel("A").point(lambda alpha: 255 * (alpha >= 128)))
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", quality=85, method=0)
    return buffer.getvalue()


@dataclass(frozen=True)
class FinishedBlocks:
    """The blocks in a folder. Iterating lists it anew, and gives those that hold data, in reading order."""

    folder: Path
    grid: BlockGrid
    amend: Amend | None = None

    def __iter__(self) -> Iterator[Block]:
        return iter(in_reading_order(self._listed("png")))

    def finished(self) -> set[Block]:
        """Those without any data too."""
        return self._listed("png") | self._listed("empty")

    def classes(self, block: Block) -> Mask:
        """(block_pixels, block_pixels), north up, with 255 for no data."""
        stored = np.array(load_image(self._path(block, "png")))
        return self.amend(block, stored) if self.amend else stored

    def preview(self, block: Block) -> Picture:
        """The imagery of the same ground, at most `PREVIEW_PIXELS` a side."""
        return read_picture(self._path(block, "webp"))

    def amended(self, amend: Amend) -> Self:
        """A view whose classes pass through `amend`, which may change the array it is given."""
        return replace(self, amend=amend)

    def put(self, block: Block, classes: Mask, preview: bytes) -> None:
        """`preview` comes from `preview_of`. The classes go last: they mark the block as finished."""
        if (classes == NO_DATA).all():
            write_whole(self._path(block, "empty"), b"")
        else:
            write_whole(self._path(block, "webp"), preview)
            write_whole(self._path(block, "png"), encode_mask(classes))

    def forget(self, block: Block) -> None:
        for suffix in ("png", "empty", "webp"):
            self._path(block, suffix).unlink(missing_ok=True)

    def _path(self, block: Block, suffix: str) -> Path:
        return block_path(self.folder, block, suffix)

    def _listed(self, suffix: str) -> set[Block]:
        return blocks_in(self.folder, suffix)


def block_path(folder: Path, block: Block, suffix: str) -> Path:
    return folder / "e{}_n{}.{}".format(*block, suffix)


def blocks_in(folder: Path, suffix: str) -> set[Block]:
    names = (path.stem[1:].split("_n") for path in folder.glob(f"e*_n*.{suffix}"))
    return {(int(column), int(row)) for column, row in names}
