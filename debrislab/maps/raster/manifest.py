"""What the blocks in a map's folder were made from, so that blocks of two different maps never mix."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from consensus.errors import DebrislabError
from debrislab.maps.raster.blocks import Block, BlockGrid
from debrislab.maps.raster.planning import Coverage, PlannedBlock
from imagery.files.atomic import write_whole
from imagery.files.versions import parse_versioned
from training.settings import Precision

FORMAT_VERSION = 2
"""2 has the precision, which a reader of 1 would mix with another."""


class MappedFile(BaseModel):
    name: str
    sha256: str
    place: str
    """A hash of its path: a map's folder is passed around."""


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    grid: BlockGrid
    choices: dict[str, str]
    """All that every block depends on, each under its name in a message."""
    files: list[MappedFile]
    blocks: list[tuple[Block, str]]
    """Each with its `PlannedBlock.imagery`."""
    precision: Precision = "float32"
    """What the model was run in, for every block."""

    @classmethod
    def of(cls, coverage: Coverage, plan: Mapping[Block, PlannedBlock], model: str) -> Self:
        """`model` changes whenever the model's answers may."""
        layout = coverage.layout
        return cls(
            grid=layout.grid,
            choices={
                "another model": model,
                "another --tile-meters": str(float(layout.tiles.tile_meters)),
                "imagery in another UTM zone": layout.tiles.crs,
                "another --bbox": "" if coverage.area is None else _hashed(coverage.area.wkt),
                "imagery of another resolution": f"{layout.window} {layout.overlap} {layout.block_windows}",
            },
            files=[
                MappedFile(name=source.path.name, sha256=source.sha256, place=_hashed(str(source.path)))
                for source in coverage.sources
            ],
            blocks=[(block, planned.imagery) for block, planned in plan.items()],
        )

    def difference_from(self, new: Self) -> str | None:
        """Why `new` is another map. It is none if files were only added, moved or mended."""
        for name, choice in new.choices.items():
            if self.choices.get(name) != choice:
                return name
        known = {file.sha256 for file in new.files} | {file.place for file in new.files}
        gone = (file.name for file in self.files if known.isdisjoint((file.sha256, file.place)))
        return next((f"{name}, which is not among the usable files now" for name in gone), None)

    def stale_for(self, new: Self) -> set[Block]:
        """The blocks whose scores under this manifest don't hold under `new`."""
        old, now = set(self.blocks), set(new.blocks)
        return {block for block, _ in (old ^ now if self.choices == new.choices else old)}

    def write(self, path: Path) -> None:
        write_whole(path, self.model_dump_json().encode())

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(parse_versioned(path.read_bytes(), FORMAT_VERSION, path))
        except (OSError, ValueError) as error:
            raise DebrislabError(f"{path} is missing or damaged. Map into a new folder.") from error


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
