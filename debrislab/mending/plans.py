"""What a big mend will do, as a lead is shown it. It is carried out only while it is still true."""

import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from db.mending.contents import Work

Side = Literal["train", "test"]
"""An event on the train side has train and val tiles."""


class _Plan(BaseModel):
    model_config = ConfigDict(frozen=True)


class Removal(_Plan):
    kind: Literal["removal"] = "removal"
    event: str
    flight: str | None
    """None if the whole event goes."""
    files: dict[str, str]
    """Their names by their hashes; none if whole flights go."""
    flight_ids: list[int]
    file_count: int
    tiles: int
    before_tiles: int
    shared_tiles: int
    """Another file gave pixels to these too."""
    work: Work
    trained_tiles: int
    maps: int
    zones: str | None
    roads: str | None = None
    unreadable: list[str]
    """Files that stay, and would be needed to cut its cells again."""

    @property
    def needs_backup(self) -> bool:
        return self.work.tiles > 0


class SplitChange(_Plan):
    kind: Literal["split"] = "split"
    events: list[str]
    side: Side
    flight_ids: list[int]
    tiles: int


class FlightFacts(_Plan):
    name: str
    date: datetime.date | None
    is_before: bool


class FlightChange(_Plan):
    kind: Literal["flight"] = "flight"
    event: str
    flight_id: int
    before: FlightFacts
    after: FlightFacts
    tiles: int
    """Those that become before tiles, or tiles to label."""
    maps: int

    @property
    def moves_tiles(self) -> bool:
        return self.before.is_before != self.after.is_before


Plan = Annotated[Removal | SplitChange | FlightChange, Field(discriminator="kind")]
