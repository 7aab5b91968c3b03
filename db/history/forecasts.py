"""What a change of N, or of whose answers count, would do to the tiles. Nothing is written."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from db.engines.store import in_chunks
from db.history.sweeps import concerned
from db.review.answers import TileAnswers, answers_of
from db.review.tile_state import answers_wanted
from db.schema.project_record import Rules, rules_in_force
from db.schema.tables import Annotation, Tile, User
from db.schema.vocabulary import SweepKind, TileState


@dataclass
class Forecast:
    """Of the tiles that no lead has settled or excluded."""

    looked_at: int = 0
    finished: int = 0
    """They would have all their answers, and be complete or held."""
    reopened: int = 0
    """They would go back into the queue."""


def forecast_rules(session: Session, rules: Rules) -> Forecast:
    needed, before = rules.annotators_per_tile, rules_in_force(session).annotators_per_tile
    if needed == before:
        return Forecast()
    kind = SweepKind.MORE_ANNOTATORS if needed > before else SweepKind.FEWER_ANNOTATORS
    return _forecast(session, concerned(kind, None, needed), rules, lambda answers: answers)


def forecast_leaving_out(session: Session, user: User, left_out: bool) -> Forecast:
    def counts(answer: Annotation) -> bool:
        return not (left_out if answer.user_id == user.id else answer.user.left_out)

    rules = rules_in_force(session)
    theirs = concerned(SweepKind.PERSON, user.id, rules.annotators_per_tile)
    return _forecast(session, theirs, rules, lambda answers: answers.counting(counts))


def count_finished_by_fewer(session: Session, annotators_per_tile: int) -> int:
    """Tiles that people finished under a lower N, which they keep."""
    finished = Tile.state.in_([TileState.HELD, TileState.COMPLETE]), ~Tile.settled
    return session.scalars(select(func.count()).where(*finished, Tile.annotators < annotators_per_tile)).one()


def _forecast(
    session: Session, tiles: ColumnElement[bool], rules: Rules, changed: Callable[[TileAnswers], TileAnswers]
) -> Forecast:
    forecast, today = Forecast(), rules_in_force(session)
    for tile_ids in in_chunks(session.scalars(select(Tile.id).where(tiles, Tile.opened)).all()):
        for answers in answers_of(session, session.scalars(select(Tile).where(Tile.id.in_(tile_ids))).all()):
            if not answers.is_decided:
                before = answers_wanted(session, answers, today).keeps_unfinished
                after = answers_wanted(session, changed(answers), rules).keeps_unfinished
                forecast.looked_at += 1
                forecast.finished += before and not after
                forecast.reopened += after and not before
    return forecast
