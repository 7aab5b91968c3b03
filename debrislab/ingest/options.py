"""What is asked of an ingest, and what it did."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from db.engines.store import Session
from db.tiles.records import Stored


@dataclass(frozen=True)
class IngestOptions:
    event: str
    as_test: bool = False
    tile_meters: float | None = None
    gsd: float | None = None
    crs: str | None = None
    bbox: str | None = None
    flight: str | None = None
    before: bool = False
    date: str | None = None
    one_flight: bool = False
    bands: str | None = None


@dataclass(frozen=True)
class FileGroup:
    """Files that show one moment."""

    date: str | None
    paths: list[str]


@dataclass(frozen=True)
class Question:
    """Why nothing was stored. Without `groups`, it is only unclear which flight the files join."""

    groups: list[FileGroup] = field(default_factory=list)
    files: int = 0
    """All that were to be cut, also those in no group."""


@dataclass
class IngestResult:
    event: str = ""
    tiles: Counter[Stored] = field(default_factory=Counter)
    """How many were added, improved, unchanged, or kept as they were."""
    known_files: int = 0
    under_covered: int = 0
    cut_before: int = 0
    """Tiles that an ingest which was stopped had made, and that were not cut again."""
    joined_round: int = 0
    event_changed: bool = False
    """It was cleared, to be cut again."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    flight: str | None = None
    """Its name, where the event's own does not say which is meant."""
    is_before: bool = False
    question: Question | None = None

    @property
    def added(self) -> int:
        return self.tiles["added"]

    @property
    def took_anything(self) -> bool:
        return bool(self.tiles or self.known_files or self.cut_before or self.event_changed)


Keep = Callable[[Session, IngestResult], None]
"""Gets the result so far, in the transaction that makes it true."""
