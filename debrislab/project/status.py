"""Where the project stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from db.models.catalogue import current_model, list_models
from db.people.accounts import count_active, count_team
from db.schema.tables import Event, Flight, Model
from db.schema.vocabulary import UNFINISHED, Split, TileState
from db.statistics.counts import MapSquare, TileCount, count_by_round, count_tiles, map_squares
from db.tiles.events import list_events
from db.tiles.flights import labelled_flights, list_flights
from db.tiles.rounds import open_round_id
from debrislab.project.opening import OpenProject

MAP_SQUARES = 2500


@dataclass(frozen=True)
class Status:
    groups: list[TileCount]
    round: int
    team: int
    """Those who label here, or have been invited to."""
    active_people: int
    annotators_per_tile: int
    model: Model | None

    def count(self, **wanted: object) -> int:
        """Tiles whose `TileCount` fields have the wanted values."""
        return sum(
            group.tiles
            for group in self.groups
            if all(getattr(group, field) == value for field, value in wanted.items())
        )

    @property
    def unfinished(self) -> int:
        return sum(self.count(state=state) for state in UNFINISHED)

    @property
    def is_short_of_people(self) -> bool:
        """Never with one person a tile, as a lead can do that alone."""
        return max(self.team, 1) < self.annotators_per_tile

    def as_json(self) -> dict[str, Any]:
        return {
            "tiles": self.count(),
            **{state.value: self.count(state=state) for state in TileState},
            "positive": self.count(state=TileState.COMPLETE, positive=True),
            "flagged": self.count(flagged=True),
            "splits": {
                split.value: count
                for split in Split
                if (count := self.count(split=split)) or split is not Split.NEITHER
            },
            "events": {event: self.count(event=event) for event in sorted({g.event for g in self.groups})},
            "round": self.round,
            "round_tiles": self.count(round=self.round),
            "annotators_per_tile": self.annotators_per_tile,
            "active_people": self.active_people,
            "model": self.model and self.model.folder,
        }


def project_status(project: OpenProject) -> Status:
    with project.store.read() as session:
        return Status(
            count_tiles(session),
            open_round_id(session),
            count_team(session),
            count_active(session),
            project.settings.labeling.annotators_per_tile,
            current_model(session),
        )


def tiles_by_round(project: OpenProject, first_round: int = 1) -> list[tuple[int, TileState, int]]:
    with project.store.read() as session:
        return count_by_round(session, first_round)


def project_events(project: OpenProject) -> Sequence[Event]:
    with project.store.read() as session:
        return list_events(session)


def project_flights(project: OpenProject, *, with_before: bool = False) -> list[Flight]:
    """Before flights have nothing to label, count or map."""
    with project.store.read() as session:
        return list(list_flights(session)) if with_before else labelled_flights(session)


def project_models(project: OpenProject, *, deleted: bool = False) -> Sequence[Model]:
    with project.store.read() as session:
        return list_models(session, deleted=deleted)


def flight_map(project: OpenProject, flight: Flight) -> list[MapSquare]:
    with project.store.read() as session:
        return map_squares(session, flight.id, MAP_SQUARES)
