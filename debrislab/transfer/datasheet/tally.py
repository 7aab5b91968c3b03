"""What the datasheet counts, gathered as the tiles are written."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from consensus.classes import MASK_VALUES, Mask, is_debris
from consensus.disputes import HoldSettings
from db.review.answers import TileAnswers
from db.schema.tables import Flight
from db.schema.vocabulary import DecisionKind, Split, TileState
from imagery.label_formats.paper import AUTHORS


@dataclass
class OfSplit:
    tiles: int = 0
    positive: int = 0
    tiles_with: Counter[int] = field(default_factory=Counter)
    pixels: Counter[int] = field(default_factory=Counter)
    """Both by class."""


@dataclass
class OfFlight:
    flight: Flight
    tiles: int = 0
    pixel_meters: set[float] = field(default_factory=set)
    source_hashes: set[str] = field(default_factory=set)


@dataclass
class Tally:
    hold: HoldSettings
    tile_ids: list[int] = field(default_factory=list)
    splits: dict[Split, OfSplit] = field(default_factory=lambda: defaultdict(OfSplit))
    flights: dict[int, OfFlight] = field(default_factory=dict)
    votes: list[list[bool]] = field(default_factory=list)
    people: set[int] = field(default_factory=set)
    by_answers: Counter[int] = field(default_factory=Counter)
    """Tiles, by how many people answered them."""
    contested: int = 0
    held: int = 0
    settled: int = 0
    imported_final: int = 0
    of_the_paper: int = 0
    painted: Counter[bool] = field(default_factory=Counter)
    imported: Counter[bool] = field(default_factory=Counter)
    """Both count people's masks, by whether they began from a pre-label."""

    def add(self, answers: TileAnswers, mask: Mask) -> None:
        tile = answers.tile
        self.tile_ids.append(tile.id)
        split = self.splits[tile.split]
        split.tiles += 1
        split.positive += bool(is_debris(mask).any())
        for value in MASK_VALUES:
            split.pixels[value] += (pixels := int(np.count_nonzero(mask == value)))
            split.tiles_with[value] += pixels > 0
        flight = self.flights.setdefault(tile.flight_id, OfFlight(tile.flight))
        flight.tiles += 1
        flight.pixel_meters.update(filter(None, [tile.meters_per_pixel]))
        flight.source_hashes.update(tile.source_hashes)
        self._add_answers(answers)
        self._add_review(answers)

    def _add_answers(self, answers: TileAnswers) -> None:
        self.votes.append(independent_votes(answers))
        self.people.update(answers.verdicts)
        self.by_answers[len(answers.verdicts)] += 1
        for answer in answers.masks:
            (self.imported if answer.seconds is None else self.painted)[answer.had_prelabel] += 1

    def _add_review(self, answers: TileAnswers) -> None:
        tile, decision = answers.tile, answers.decision
        self.held += tile.state is TileState.HELD
        of_debris, of_tile = tile.disputed_of_debris or 0, tile.disputed_of_tile or 0
        self.contested += of_debris > self.hold.share_of_debris and of_tile > self.hold.share_of_tile
        if tile.settled and decision:
            self.settled += decision.kind is not DecisionKind.IMPORTED
            self.imported_final += decision.kind is DecisionKind.IMPORTED
        self.of_the_paper += any(one.user.name == AUTHORS for one in answers.masks)


def independent_votes(answers: TileAnswers) -> list[bool]:
    """An imported mask is one; a painted mask is not, as its painter knew of a vote."""
    given = [*answers.votes, *(mask for mask in answers.masks if mask.seconds is None)]
    return list({one.user_id: one.positive for one in sorted(given, key=lambda one: one.id)}.values())
