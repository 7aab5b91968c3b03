"""Invite links and sign-ins. Only the hash of a token is stored."""

import hashlib
import hmac
import secrets
import time
from collections import Counter

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from consensus.errors import DebrislabError
from db.schema.project_record import project_record
from db.schema.tables import Token, User
from db.schema.vocabulary import Role

INVITE_DAYS = 14
SIGN_IN_DAYS = 90
DAY = 24 * 3600
REPEAT_SECONDS = 600
"""For this long, a browser that missed the reply to its sign-in can ask for it again."""


def new_secret() -> str:
    # Hex, because chat apps read a link's trailing "-" or "_" as punctuation.
    return secrets.token_hex(24)


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _works() -> ColumnElement[bool]:
    return Token.expires_at > time.time()


def _add(session: Session, user: User, token: str, days: int, **columns: object) -> str:
    if user.disabled:
        raise DebrislabError(f"'{user.name}' is disabled. Enable them first.")
    # A spent link is remembered for as long as its sign-in lasts, since people come back by it.
    session.execute(delete(Token).where(Token.expires_at <= time.time() - SIGN_IN_DAYS * DAY))
    session.add(Token(sha256=_hash(token), user_id=user.id, expires_at=time.time() + days * DAY, **columns))
    return token


def issue_invite(session: Session, user: User) -> str:
    return _add(session, user, new_secret(), INVITE_DAYS, is_invite=True)


def find_invite(session: Session, invite: str) -> Token | None:
    """Also one that is used or expired."""
    return session.scalar(select(Token).where(Token.sha256 == _hash(invite), Token.is_invite))


def use_up(invite: Token) -> None:
    invite.used_at = invite.expires_at = time.time()


def issue_sign_in(session: Session, user: User, browser: str) -> str:
    """`browser` is a secret that the browser held before it asked."""
    now = time.time()
    token = _sign_in_token(session, user, browser, now)
    return _add(session, user, token, SIGN_IN_DAYS, is_invite=False, used_at=now, browser=_hash(browser))


def recent_sign_in(session: Session, user: User, browser: str) -> str | None:
    """The token that this browser was just given, unless that sign-in has ended."""
    its_own = select(Token.used_at).where(Token.user_id == user.id, Token.browser == _hash(browser))
    began = session.scalar(its_own.where(Token.used_at > time.time() - REPEAT_SECONDS, _works()))
    return _sign_in_token(session, user, browser, began) if began else None


def _sign_in_token(session: Session, user: User, browser: str, began: float) -> str:
    """Worked out, so that it can be given twice without being stored."""
    key, facts = project_record(session).ticket_key, f"sign-in.{user.id}.{began!r}.{browser}"
    return hmac.digest(key.encode(), facts.encode(), "sha256")[:24].hex()


def token_holder(session: Session, token: str, *, is_invite: bool) -> User | None:
    its_own = Token.sha256 == _hash(token), Token.is_invite == is_invite
    return session.scalar(select(User).join(Token).where(*its_own, _works(), ~User.disabled))


def revoke_token(session: Session, token: str) -> None:
    session.execute(delete(Token).where(Token.sha256 == _hash(token)))


def revoke_tokens(session: Session, user: User, spared: str = "") -> None:
    """Ends a person's sign-ins and voids their links, all but the token `spared`."""
    session.execute(delete(Token).where(Token.user_id == user.id, _works(), Token.sha256 != _hash(spared)))


def void_links(session: Session, user: User) -> None:
    session.execute(delete(Token).where(Token.user_id == user.id, _works(), Token.is_invite))


def revoke_all(session: Session, user: User, spared: str = "") -> None:
    """Their password too, which a lost laptop may remember."""
    revoke_tokens(session, user, spared)
    user.password_hash = None


def count_tokens(session: Session, *, is_invite: bool) -> Counter[int]:
    """How many each person has that still work, by their id."""
    return Counter(session.scalars(select(Token.user_id).where(Token.is_invite == is_invite, _works())))


def a_lead_can_get_in(session: Session) -> bool:
    signed_in = User.id.in_(select(Token.user_id).where(~Token.is_invite, _works()))
    leads = select(User.id).where(User.role == Role.LEAD, signed_in | User.password_hash.is_not(None))
    return session.scalar(leads.limit(1)) is not None
