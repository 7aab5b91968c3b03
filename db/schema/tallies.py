"""Counts of tiles that the database keeps by triggers, so that no way of changing a tile can miss them."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from db.schema.tables import SquareTally, TileTally

SQUARE_SIDES = (2, 4, 8, 16)


@dataclass(frozen=True)
class _Tally:
    table: str
    reads: tuple[str, ...]
    """The columns of `tiles` that it depends on."""
    keys: Mapping[str, str]
    sums: tuple[str, ...] = ()
    joined: str = ""
    condition: str = "true"

    def add(self, *changes: tuple[int, str]) -> str:
        """SQL that counts in (1) or out (-1) each of the rows: a table, or a row trigger's NEW or OLD."""
        rows = " UNION ALL ".join(self._rows(sign, source) for sign, source in changes)
        totals = {"tiles": "sum(sign)", **{name: f"sum(sign * {name})" for name in self.sums}}
        return (
            f"INSERT INTO {self.table} ({', '.join([*self.keys, *totals])}) "
            f"SELECT {', '.join([*self.keys.values(), *totals.values()])} "
            f"FROM ({rows}) AS changed {self.joined} WHERE {self.condition} "
            f"GROUP BY {', '.join(self.keys.values())} "
            f"HAVING {' OR '.join(f'{total} <> 0' for total in totals.values())} "
            f"ON CONFLICT ({', '.join(self.keys)}) DO UPDATE SET "
            + ", ".join(f"{name} = {self.table}.{name} + excluded.{name}" for name in totals)
        )

    def _rows(self, sign: int, source: str) -> str:
        columns = ", ".join(f"{source}.{name} AS {name}" for name in self.reads)
        return f"SELECT {sign} AS sign, {columns}" + ("" if source in ("NEW", "OLD") else f" FROM {source}")


_KINDS = ("flight_id", "round_id", "split", "state", "positive", "flagged")
_WANTED = ("votes_wanted", "masks_wanted")
_SIDES = " UNION ALL ".join(f"SELECT {side} AS side" for side in SQUARE_SIDES)
_TALLIES = (
    _Tally(
        TileTally.__tablename__,
        reads=_KINDS + _WANTED,
        keys={name: name for name in _KINDS} | {"round_id": "coalesce(round_id, 0)"},
        sums=_WANTED,
    ),
    _Tally(
        SquareTally.__tablename__,
        reads=("flight_id", "cell_column", "cell_row", "state"),
        keys={
            "flight_id": "flight_id",
            "side": "side",
            "cell_column": "cell_column & -side",
            "cell_row": "cell_row & -side",
            "state": "state",
        },
        joined=f"CROSS JOIN ({_SIDES}) AS sides",
        condition="cell_column IS NOT NULL",
    ),
)
TALLY_TABLES = frozenset(tally.table for tally in _TALLIES)
_CHANGES = {"INSERT": [(1, "NEW")], "UPDATE": [(-1, "OLD"), (1, "NEW")], "DELETE": [(-1, "OLD")]}


def stop_counting(connection: Connection) -> None:
    """At any revision of the schema: the triggers are asked for, as an older one may have had others."""
    if connection.dialect.name == "sqlite":
        listing, drop = "SELECT name FROM sqlite_master WHERE type = 'trigger'", "DROP TRIGGER {}"
    else:
        listing = "SELECT tgfoid::regproc::text FROM pg_trigger WHERE tgrelid = to_regclass('tiles')"
        listing, drop = f"{listing} AND NOT tgisinternal", "DROP FUNCTION {} CASCADE"
    for name in connection.exec_driver_sql(listing).scalars().all():
        connection.exec_driver_sql(drop.format(name))


def start_counting(connection: Connection) -> None:
    """Counts all anew, then keeps count. Only at the newest revision, whose columns the triggers name."""
    write_trigger = _sqlite_trigger if connection.dialect.name == "sqlite" else _postgres_trigger
    for tally in _TALLIES:
        connection.exec_driver_sql(f"DELETE FROM {tally.table}")
        connection.exec_driver_sql(tally.add((1, "tiles")))
        for verb in _CHANGES:
            for statement in write_trigger(f"{tally.table}_{verb.lower()}", tally, verb):
                connection.exec_driver_sql(statement)


def _sqlite_trigger(name: str, tally: _Tally, verb: str) -> list[str]:
    when = f"UPDATE OF {', '.join(tally.reads)}" if verb == "UPDATE" else verb
    return [f"CREATE TRIGGER {name} AFTER {when} ON tiles BEGIN {tally.add(*_CHANGES[verb])}; END"]


def _postgres_trigger(name: str, tally: _Tally, verb: str) -> list[str]:
    """Once a statement: there, a row that one transaction updates again and again gets slower each time."""
    tables = " ".join(f"{age} TABLE AS {age}_tiles" for _, age in _CHANGES[verb])
    add = tally.add(*((sign, f"{age}_tiles") for sign, age in _CHANGES[verb]))
    return [
        f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {add}; RETURN NULL; END $$",
        f"CREATE TRIGGER {name} AFTER {verb} ON tiles REFERENCING {tables} "
        f"FOR EACH STATEMENT EXECUTE FUNCTION {name}()",
    ]
