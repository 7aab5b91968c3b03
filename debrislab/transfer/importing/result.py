"""What an import did, or would do, in numbers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from db.engines.store import Session
from debrislab.messages.counting import counted
from imagery.label_formats.legend import MEANINGS, WHITE


@dataclass
class Unknown:
    first_source: str
    count: int = 0
    because: str | None = None


@dataclass
class ImportResult:
    is_dry_run: bool = False
    step: int | None = None
    """In the history, if it changed anything."""
    events: set[str] = field(default_factory=set)
    """Those whose tiles it changed."""
    imported: int = 0
    unchanged: int = 0
    finals: int = 0
    overruled: int = 0
    faults: list[str] = field(default_factory=list)
    unknown: dict[str, Unknown] = field(default_factory=dict)
    """The names, colours and values that stand for no class."""
    maybe_unopened: list[str] = field(default_factory=list)
    """The questions about empty frames that were held back."""
    in_other_folders: int = 0
    """Labels left out as their folder, or the picture beside them, is not their image's."""
    classes: dict[str, int | None] = field(default_factory=dict)
    named_people: dict[str, None] = field(default_factory=dict)
    """As the files call them."""
    by_person: Counter[str] = field(default_factory=Counter)
    new_people: set[str] = field(default_factory=set)
    notes: Counter[str] = field(default_factory=Counter)

    def count(self, person: str, has_debris: bool) -> None:
        self.imported += 1
        self.by_person[person] += 1
        self.notes["Without debris"] += not has_debris

    @property
    def problems(self) -> list[str]:
        unknown = [_ask_about(name, unknown) for name, unknown in self.unknown.items()]
        return [*unknown, *self.maybe_unopened, *dict.fromkeys(self.faults)]

    def first_problems(self, most: int) -> list[str]:
        problems = self.problems
        return problems[:most] + ([f"And {len(problems) - most:,} more."] if len(problems) > most else [])


Keep = Callable[[Session, ImportResult], None]
"""Gets the result so far, in the transaction that makes it true."""


def _ask_about(name: str, unknown: Unknown) -> str:
    where = f"Left out {counted(unknown.count, 'mask')}, such as {unknown.first_source},"
    if name == WHITE:
        return f"{where} in which nothing says what white (255) is. Map it: --white-is low, high or no-data."
    because = f" {unknown.because}" if unknown.because else ""
    return (
        f"{where} with the unknown class {name!r}.{because} Map it (--map) to one of: {', '.join(MEANINGS)}."
    )
