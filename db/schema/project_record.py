"""The project's own row, and the rules that its tiles' states follow."""

import uuid
from dataclasses import asdict, dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from consensus.disputes import HoldSettings
from consensus.errors import DebrislabError
from consensus.rules import DEFAULT_RULE
from db.schema.tables import ProjectRecord, Round, Sweep, Tile
from db.schema.vocabulary import SweepKind

_RECORD = select(ProjectRecord)


@dataclass(frozen=True)
class Rules:
    annotators_per_tile: int = 3
    rule: str = DEFAULT_RULE
    hold: HoldSettings = field(default_factory=HoldSettings)

    def people_for(self, tile: Tile) -> int:
        return min(tile.annotators or self.annotators_per_tile, self.annotators_per_tile)


def start_project(session: Session, rules: Rules) -> None:
    session.add_all([ProjectRecord(uuid=uuid.uuid4().hex, rules=asdict(rules)), Round(id=1)])


def project_record(session: Session) -> ProjectRecord:
    record = session.scalars(_RECORD).one_or_none()
    if record is None:
        raise DebrislabError(
            "The project's database file is empty. Put back a whole copy, or make a new project."
        )
    return record


def rules_in_force(session: Session) -> Rules:
    stored = project_record(session).rules
    return Rules(stored["annotators_per_tile"], stored["rule"], HoldSettings(**stored["hold"]))


def change_rules(session: Session, rules: Rules) -> None:
    """`db.history.sweeps.catch_up` then derives the tiles again."""
    old = rules_in_force(session)
    if rules.annotators_per_tile > old.annotators_per_tile:
        session.add(Sweep(kind=SweepKind.MORE_ANNOTATORS))
    elif rules.annotators_per_tile < old.annotators_per_tile:
        session.add(Sweep(kind=SweepKind.FEWER_ANNOTATORS))
    if (rules.rule, rules.hold) != (old.rule, old.hold):
        session.add(Sweep(kind=SweepKind.RULE))
    project_record(session).rules = asdict(rules)
