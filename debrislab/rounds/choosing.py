"""Choosing tiles from the pool for the open round."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from db.engines.store import Session, in_chunks
from db.history.steps import Journal
from db.schema.tables import Tile
from db.schema.vocabulary import ChangeKind, Split, StepKind, TileState
from db.tiles import rounds
from db.tiles.records import states_in_area
from debrislab.project.opening import OpenProject

TEST_SHARE = 0.2
VAL_SHARE = 0.2  # Of the rest, as in the pool.
BLIND_SHARE = 0.1  # Of the train tiles: chosen without the model, so that its blind spots show.
SPREAD_CANDIDATES = 5
LEAST_NEW_SHARE = 0.5
TOP_UP_SHARE = 0.25
MOST_TOPPED_UP = 250  # A top-up is part of a claim, which holds the write lock.


def pool_start(session: Session) -> float:
    """Where this round's samples begin, so that each round meets other tiles."""
    return random.Random(rounds.open_round_id(session)).random()


def choose_from_pool(session: Session, count: int) -> list[int]:
    """The ids of up to `count` tiles for the open round."""
    start, chosen = pool_start(session), dict[int, Split]()

    def take(tiles: Iterable[Tile], wanted: int) -> None:
        chosen.update(islice(((tile.id, tile.split) for tile in tiles if tile.id not in chosen), wanted))

    def take_sample(split: Split, wanted: int) -> None:
        if wanted:
            taken = sum(other is split for other in chosen.values())
            candidates = wanted * (SPREAD_CANDIDATES if split is Split.TRAIN else 1)
            sample = [
                t for t in rounds.sample_pool(session, split, taken + candidates, start) if t.id not in chosen
            ]
            take(spread_out(sample[:candidates]) if split is Split.TRAIN else sample, wanted)

    take_sample(Split.TEST, round(count * TEST_SHARE))
    take_sample(Split.VAL, round((count - len(chosen)) * VAL_SHARE))
    ranked = round((count - len(chosen)) * (1 - BLIND_SHARE))
    # A ranking can be stored just after its event was set aside for testing.
    take((tile for tile in rounds.most_interesting(session, ranked) if tile.split is Split.TRAIN), ranked)
    # Train tiles fill the rest; where they run out, the other splits do.
    for split in Split:
        take_sample(split, count - len(chosen))
    return list(chosen)


def top_up(project: OpenProject, session: Session) -> int:
    """For someone who has nothing left to do. Returns how many tiles the pool had."""
    count = min(max(round(project.settings.rounds.tiles * TOP_UP_SHARE), 1), MOST_TOPPED_UP)
    return len(rounds.add_to_round(session, choose_from_pool(session, count)))


def spread_out(tiles: Sequence[Tile]) -> list[Tile]:
    """`tiles`, ordered so that every ground block gives one before any gives a second."""
    taken: Counter[str] = Counter()
    turns = []
    for tile in tiles:
        turns.append((taken[tile.block], tile))
        taken[tile.block] += 1
    return [tile for _, tile in sorted(turns, key=lambda turn: turn[0])]


def room_in_round(project: OpenProject) -> int:
    with project.store.read() as session:
        return max(project.settings.rounds.tiles - rounds.round_size(session), 0)


def fill_round(project: OpenProject, *, is_new: bool = False) -> int:
    """A new round gets chosen tiles however many were carried over. Returns how many joined."""
    size, joined = project.settings.rounds.tiles, list[int]()
    with project.store.read() as session:
        room = max(size - rounds.round_size(session), round(size * LEAST_NEW_SHARE) if is_new else 0)
        chosen = choose_from_pool(session, room)
    project.store.in_turns(
        in_chunks(chosen), lambda session, ids: joined.extend(rounds.add_to_round(session, ids))
    )
    return len(joined)


def add_tiles(project: OpenProject, tile_ids: Sequence[int], lead_id: int | None = None) -> Journal:
    """Those of them that are still in the pool join the open round."""
    journal = Journal(StepKind.ADD_TILES, lead_id)
    spacing = math.ceil(len(tile_ids) / project.settings.rounds.tiles)

    def add(session: Session, chunk: Sequence[int]) -> None:
        journal.note(session, ChangeKind.JOINED, *rounds.add_to_round(session, chunk, spacing))

    project.store.in_turns(in_chunks(tile_ids), add)
    return journal


def return_tiles(project: OpenProject, tile_ids: Sequence[int], lead_id: int | None = None) -> Journal:
    """Those of them that still hold no work go back to the pool."""
    journal = Journal(StepKind.RETURN_TILES, lead_id)

    def send_back(session: Session, chunk: Sequence[int]) -> None:
        journal.note(session, ChangeKind.RETURNED, *rounds.return_to_pool(session, chunk))

    project.store.in_turns(in_chunks(tile_ids), send_back)
    return journal


def tiles_without_work(project: OpenProject) -> Sequence[int]:
    with project.store.read() as session:
        return rounds.tiles_without_work(session)


def pool_in_area(project: OpenProject, flight_id: int, area: rounds.CellArea | None) -> Sequence[int]:
    with project.store.read() as session:
        return rounds.pool_tile_ids(session, flight_id, area)


def area_states(project: OpenProject, flight_id: int, area: rounds.CellArea) -> Counter[TileState]:
    with project.store.read() as session:
        return states_in_area(session, flight_id, area)


def browse_pool(
    project: OpenProject,
    flight_id: int,
    area: rounds.CellArea | None,
    offset: int = 0,
    count: int | None = None,
) -> Sequence[Tile]:
    with project.store.read() as session:
        return rounds.pool_tiles(session, flight_id, area, offset, count)
