"""What some flights hold: their tiles, and people's work on them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.schema.tables import Annotation, BeforeTile, Decision, Draft, Example, Flag, Tile, TileTally
from db.schema.vocabulary import Stage, TileState

Stamp = tuple[int, float]
"""A row's id and time. SQLite gives the id of a deleted row to the next."""
BeforeKey = tuple[int, int, int]
"""A before tile's flight, column and row."""


@dataclass(frozen=True)
class Work:
    """Votes and masks count once for each person and tile. `revisions` counts every version of them."""

    tiles: int = 0
    votes: int = 0
    masks: int = 0
    revisions: int = 0
    decisions: int = 0
    drafts: int = 0
    flags: int = 0
    gold: int = 0
    examples: int = 0


@dataclass(frozen=True)
class Contents:
    tiles: list[int]
    """Those that people have opened come first."""
    before: list[BeforeKey]
    shared: int
    """Of both, those that another file gave pixels to as well."""
    work: Work
    answers: frozenset[Stamp]
    decisions: frozenset[Stamp]


def contents_of(session: Session, flight_ids: Collection[int], files: Collection[str] = ()) -> Contents:
    """With `files`, only the tiles that one of them gave pixels to."""
    of_flights, wanted = Tile.flight_id.in_(flight_ids), set(files)
    listed = select(Tile.id, Tile.source_hashes).where(of_flights).order_by(Tile.opened.desc(), Tile.id)
    tiles = {key: hashes for key, hashes in session.execute(listed) if not wanted or wanted & set(hashes)}
    cells = select(
        BeforeTile.flight_id, BeforeTile.cell_column, BeforeTile.cell_row, BeforeTile.source_hashes
    )
    before = {
        (flight, column, row): hashes
        for flight, column, row, hashes in session.execute(cells.where(BeforeTile.flight_id.in_(flight_ids)))
        if not wanted or wanted & set(hashes)
    }
    given = select(
        Annotation.tile_id, Annotation.id, Annotation.created_at, Annotation.user_id, Annotation.stage
    )
    answers = [row for row in session.execute(given.join(Tile).where(of_flights)) if row.tile_id in tiles]
    made = select(Decision.tile_id, Decision.id, Decision.created_at).join(Tile).where(of_flights)
    decisions = [row for row in session.execute(made) if row.tile_id in tiles]
    drafts, flags, gold, examples = (
        [tile_id for tile_id in session.scalars(rows.where(of_flights)) if tile_id in tiles]
        for rows in (
            select(Draft.tile_id).join(Tile).where(Draft.saved_at.is_not(None)),
            select(Flag.tile_id).join(Tile),
            select(Tile.id).where(Tile.gold),
            select(Example.tile_id).join(Tile),
        )
    )
    stages = Counter(stage for _, _, stage in {(row.tile_id, row.user_id, row.stage) for row in answers})
    work = Work(
        tiles=len({*(row.tile_id for row in answers), *(row.tile_id for row in decisions), *drafts, *flags}),
        votes=stages[Stage.VOTE],
        masks=stages[Stage.MASK],
        revisions=len(answers),
        decisions=len(decisions),
        drafts=len(drafts),
        flags=len(flags),
        gold=len(gold),
        examples=len(examples),
    )
    return Contents(
        list(tiles),
        sorted(before),
        sum(bool(wanted and set(hashes) - wanted) for hashes in (*tiles.values(), *before.values())),
        work,
        frozenset((row.id, row.created_at) for row in answers),
        frozenset((row.id, row.created_at) for row in decisions),
    )


def tiles_by_flight(session: Session) -> Counter[tuple[int, str]]:
    """By flight and split, by flight and "complete", and by flight and "before"."""
    counts: Counter[tuple[int, str]] = Counter()
    kinds = (TileTally.flight_id, TileTally.split, TileTally.state)
    for flight_id, split, state, tiles in session.execute(
        select(*kinds, func.sum(TileTally.tiles)).group_by(*kinds)
    ):
        counts[flight_id, split] += int(tiles)
        counts[flight_id, "complete"] += int(tiles) * (state is TileState.COMPLETE)
    before = select(BeforeTile.flight_id, func.count()).group_by(BeforeTile.flight_id)
    counts.update({(flight_id, "before"): tiles for flight_id, tiles in session.execute(before)})
    return counts
