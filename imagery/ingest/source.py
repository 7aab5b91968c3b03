"""What ingest knows of one imagery file."""

import hashlib
import math
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from consensus.errors import DebrislabError
from imagery.ingest.bands import Bands, choose_bands
from imagery.ingest.placement import Placement, find_placement, measure
from imagery.ingest.rasters import open_raster, reading

SAME_RESOLUTION = 1.1
"""Resolutions compare in steps of this ratio, so that a tiny difference does not beat a newer flight."""


@dataclass(frozen=True)
class Source:
    path: Path
    sha256: str
    size_bytes: int
    modified_ns: int
    taken: float
    """Seconds since 1970: the date in the file, or else when the file was last changed."""
    width: int
    height: int
    bands: Bands
    placement: Placement | None
    pixel_meters: tuple[float, float] | None
    """The shorter and the longer side of a pixel on the ground."""

    @property
    def georeferenced(self) -> bool:
        return self.placement is not None

    @property
    def meters_per_pixel(self) -> float | None:
        return self.pixel_meters[0] if self.pixel_meters else None

    @property
    def centre(self) -> tuple[float, float]:
        return self.width / 2, self.height / 2

    @property
    def priority(self) -> tuple[int, float, str]:
        """Sorts the finest first, then the newest."""
        return round(math.log(self.meters_per_pixel or 1, SAME_RESOLUTION)), -self.taken, self.sha256

    def on_ground(self) -> tuple[Placement, float, float]:
        """The placement and the two `pixel_meters` of a georeferenced source."""
        if self.placement is None or self.pixel_meters is None:
            raise ValueError(f"{self.path} is a plain image, which lies on no grid")
        return self.placement, *self.pixel_meters

    def is_unchanged(self) -> bool:
        """Whether the file still lies at `path`. It is hashed again only if its date has changed."""
        try:
            status = self.path.stat()
            return status.st_size == self.size_bytes and (
                status.st_mtime_ns == self.modified_ns or _hash_file(self.path) == self.sha256
            )
        except OSError:
            return False

    def to_record(self) -> dict[str, Any]:
        """All but the path, in JSON's types."""
        return {name: value for name, value in asdict(self).items() if name != "path"}

    @classmethod
    def from_record(cls, path: Path, record: dict[str, Any]) -> Self:
        fields = _with_tuples(record)
        fields["bands"] = Bands(**_with_tuples(record["bands"]))
        fields["placement"] = record["placement"] and Placement(**_with_tuples(record["placement"]))
        return cls(path, **fields)


def open_source(path: Path, *, crs: str | None = None, gsd: float | None = None) -> Source:
    """Reads the header and hashes the file.

    `crs` places a file that has map coordinates but no CRS; `gsd` is the metres per pixel of a plain image.
    """
    if gsd is not None and not 0.0001 <= gsd < math.inf:
        raise DebrislabError(f"--gsd is {gsd:g} for {path}. Give the metres per pixel, such as 0.15.")
    if not path.is_file():
        raise DebrislabError(f"{path} does not exist or is not a file. Check the path.")
    with reading(path, sidecars=True):
        path.open("rb").close()  # GDAL would report a locked file as one of an unknown format.
        with open_raster(path) as dataset:
            placement = find_placement(dataset, path, crs, gsd)
            (height, width), nodata, tags = dataset.shape, dataset.nodata, dataset.tags()
    pixel_meters = None if gsd is None else (gsd, gsd)
    if placement:
        pixel_meters = measure(placement, (width / 2, height / 2), path)
    with reading(path), open_raster(path) as dataset:
        status = path.stat()
        return Source(
            path=path,
            sha256=_hash_file(path),
            size_bytes=status.st_size,
            modified_ns=status.st_mtime_ns,
            taken=_date_in(tags) or status.st_mtime,
            width=width,
            height=height,
            bands=choose_bands(dataset, nodata),
            placement=placement,
            pixel_meters=pixel_meters,
        )


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _date_in(tags: dict[str, str]) -> float | None:
    for tag in ("EXIF_DateTimeOriginal", "TIFFTAG_DATETIME"):
        with suppress(KeyError, ValueError):
            return datetime.strptime(tags[tag].strip(), "%Y:%m:%d %H:%M:%S").replace(tzinfo=UTC).timestamp()
    return None


def _with_tuples(record: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in record.items()}
