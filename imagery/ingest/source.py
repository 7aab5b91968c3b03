"""What ingest knows of one imagery file."""

import datetime
import hashlib
import math
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from imagery.ingest.bands import Bands, choose_bands
from imagery.ingest.collar import has_white_corner
from imagery.ingest.dates import find_date
from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.header import Header, read_header
from imagery.ingest.hidden_damage import check_jpeg
from imagery.ingest.local import content_hash, hash_once, mask_hash, open_local
from imagery.ingest.locations import Location
from imagery.ingest.placement import Placement
from imagery.ingest.rasters import Raster
from imagery.ingest.remote import RemoteFile
from imagery.ingest.tiles import MAX_TILE_PIXELS
from imagery.ingest.truncation import check_whole

SAME_RESOLUTION = 1.1
"""Resolutions compare in steps of this ratio, so that a tiny difference does not beat a later day."""
END_BYTES = 2**14


@dataclass(frozen=True)
class Source(Header):
    sha256: str
    """Of the content. For a URL, where that would take a whole download: of `ends_sha256` and `version`."""
    ends_sha256: str
    """Of the file's size and its two ends."""
    size_bytes: int
    version: str
    """Changes when the file is written: its date, or a server's ETag."""
    bands: Bands
    white_corner: bool
    mask_sha256: str | None = None
    """Of its `.msk` sidecar; empty if it has none. None in records from before those were read."""
    precedence: float = 0
    """What settled ties in a record of format 1. It stays, so that a map shows the tiles' picture."""

    @property
    def is_one_tile(self) -> bool:
        """A plain image that is too small to be cut."""
        return not self.georeferenced and max(self.width, self.height) <= MAX_TILE_PIXELS

    @property
    def coarseness(self) -> int:
        return round(math.log(self.meters_per_pixel or 1, SAME_RESOLUTION))

    @property
    def priority(self) -> tuple[bool, int, float, int, str, str]:
        """Sorts colour first, then the finest, then the latest. Content settles a tie, alike for a URL."""
        day = (self.flown or datetime.date.min).toordinal()
        return not self.is_colour, self.coarseness, -self.precedence, -day, self.ends_sha256, self.sha256

    def is_copy_of(self, other: "Source") -> bool:
        """Whether it shows the same in the same place. Equal files can have different world files."""
        same_kind = type(self.path) is type(other.path)
        equal = self.sha256 == other.sha256 if same_kind else self.ends_sha256 == other.ends_sha256
        return equal and self.lies_like(other)

    def is_masked_like(self, other: "Source") -> bool:
        return None in (self.mask_sha256, other.mask_sha256) or self.mask_sha256 == other.mask_sha256

    def is_unchanged(self) -> bool:
        """Whether the file still lies at `path`. It is hashed again only if its date has changed.

        False for a URL, which is never fetched unasked.
        """
        if not isinstance(self.path, Path):
            return False
        try:
            file = open_local(self.path)
            return (
                file.size == self.size_bytes
                and (file.version == self.version or hash_once(self.path, file.version) == self.sha256)
                and self.mask_sha256 in (None, mask_hash(self.path))
            )
        except (OSError, UnreadableRaster):
            return False

    def can_be_read(self) -> bool:
        """A file that is unchanged, or a URL that was given on this command line."""
        return self.is_unchanged() if isinstance(self.path, Path) else self.path.secret is not None

    def to_record(self) -> dict[str, Any]:
        """All but the path, in JSON's types."""
        record = {name: value for name, value in asdict(self).items() if name not in ("path", "colours")}
        return record | {"date": self.date and self.date.isoformat()}

    @classmethod
    def from_record(cls, path: Location, record: dict[str, Any]) -> Self:
        fields = _with_tuples(record)
        fields["bands"] = Bands(**_with_tuples(record["bands"]))
        fields["placement"] = record["placement"] and Placement(**_with_tuples(record["placement"]))
        if "taken" in fields:
            fields |= _dated_anew(path, fields["date"])
            fields["precedence"] = fields.pop("taken")
        else:
            fields["date"] = record["date"] and datetime.date.fromisoformat(record["date"])
        return cls(path, colours=fields["bands"].colours, **fields)


def open_source(path: Location, *, crs: str | None = None, gsd: float | None = None) -> Source:
    return examine(read_header(path, crs=crs, gsd=gsd))


def examine(header: Header, known: Source | None = None) -> Source:
    """Checks that the file is whole, samples its colours and hashes it, unless it is as it was `known`."""
    with closing(Raster(header.path)) as raster, raster.reading() as dataset:
        file = raster.file
        check_whole(dataset, header.path, file.size)
        if dataset.driver == "JPEG":
            check_jpeg(file, header.path)
        bands = choose_bands(dataset, header.colours, header.nodata)
        ends = file.fetch(0, END_BYTES) + file.fetch(max(0, file.size - END_BYTES), END_BYTES)
        ends_sha256 = _sha256(b"%d " % file.size + ends)
        if isinstance(file, RemoteFile):
            sha256 = _sha256(f"{ends_sha256} {file.version}".encode())
        elif known and (known.ends_sha256, known.version) == (ends_sha256, file.version):
            sha256 = known.sha256
        else:
            sha256 = content_hash(file)
        return Source(
            **vars(header),
            sha256=sha256,
            ends_sha256=ends_sha256,
            size_bytes=file.size,
            version=file.version,
            bands=bands,
            white_corner=has_white_corner(dataset, bands),
            mask_sha256=mask_hash(header.path) if isinstance(header.path, Path) else "",
        )


def _dated_anew(path: Location, tagged: float | None) -> dict[str, Any]:
    """Records of format 1 hold only a tag's date, in seconds."""
    saved = datetime.date(1970, 1, 1) + datetime.timedelta(seconds=tagged or 0)
    date, dated_by = find_date(path, {"TIFFTAG_DATETIME": saved.isoformat()})
    return {"date": date, "dated_by": dated_by}


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _with_tuples(record: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in record.items()}
