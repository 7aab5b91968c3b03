"""People."""

import time
from collections.abc import Sequence

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from consensus.errors import DebrislabError, NotFound
from db.people.tokens import revoke_all
from db.queue.eligibility import in_team
from db.schema.names import clean_name, name_key
from db.schema.tables import Assignment, Sweep, Tile, User
from db.schema.vocabulary import Role, Stage, SweepKind

ACTIVE_SECONDS = 24 * 3600


def find_user(session: Session, name: str) -> User | None:
    return session.scalar(select(User).where(User.name_key == name_key(clean_name(name, "person"))))


def find_by_pseudonym(session: Session, pseudonym: str) -> User | None:
    return session.scalar(select(User).where(User.pseudonym == name_key(pseudonym)))


def user_named(session: Session, name: str) -> User:
    user = find_user(session, name)
    if user is None:
        raise NotFound(f"Nobody here is called '{name}'. `debrislab user list` shows the names.")
    return user


def add_user(session: Session, name: str, role: Role) -> User:
    if taken := find_user(session, name):
        raise DebrislabError(
            f"'{taken.name}' is already in this project. Choose another name, or make them a new link."
        )
    user = User(name=clean_name(name, "person"), name_key=name_key(name), role=role)
    session.add(user)
    session.flush()
    return user


def list_users(session: Session) -> Sequence[User]:
    return session.scalars(select(User).order_by(User.name_key)).all()


def set_disabled(session: Session, user: User, disabled: bool) -> None:
    """Disabling ends their sign-ins, links, password and claims. Their answers still count."""
    user.disabled = disabled
    owed = select(Assignment.tile_id).where(
        Assignment.user_id == user.id, Assignment.sent_back_with.is_not(None)
    )
    session.execute(update(Tile).where(Tile.id.in_(owed)).values(stale=True))
    if disabled:
        revoke_all(session, user)
        _release_claims(session, user)


def set_left_out(session: Session, user: User, left_out: bool) -> None:
    """`db.history.sweeps.catch_up` then derives their tiles again."""
    user.left_out = left_out
    session.add(Sweep(kind=SweepKind.PERSON, subject=user.id))
    _release_claims(session, user)


def _release_claims(session: Session, user: User) -> None:
    claims = Assignment.stage.in_([Stage.VOTE, Stage.MASK]), Assignment.claimed_until > time.time()
    session.execute(
        update(Assignment).where(Assignment.user_id == user.id, *claims).values(claimed_until=None)
    )


def count_team(session: Session) -> int:
    return session.scalars(select(func.count()).where(in_team())).one()


def count_active(session: Session) -> int:
    """How many people, of those whose answers count, have given one within a day."""
    recent = User.active_at > time.time() - ACTIVE_SECONDS
    return session.scalar(select(func.count()).where(recent, ~User.disabled, ~User.left_out)) or 0
