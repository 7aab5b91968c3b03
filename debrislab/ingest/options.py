"""What is asked of an ingest, and what it did."""

from collections import Counter
from dataclasses import dataclass, field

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


@dataclass
class IngestResult:
    event: str = ""
    tiles: Counter[Stored] = field(default_factory=Counter)
    """How many were added, improved, unchanged, or kept as they were."""
    known_files: int = 0
    under_covered: int = 0
    joined_round: int = 0
    event_changed: bool = False
    """It was cleared, or made the test set."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def added(self) -> int:
        return self.tiles["added"]

    @property
    def took_anything(self) -> bool:
        return bool(self.tiles or self.known_files or self.event_changed)
