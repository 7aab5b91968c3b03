"""Signing in by link or by password, and choosing a password.

`browser` is a secret of the browser that asks. Asking twice with it gives the same sign-in twice.
Passwords are hashed before the write lock is taken, and a stranger's guesses never take it.
"""

import time
from contextlib import suppress
from dataclasses import dataclass

from consensus.errors import DebrislabError, Outdated
from db.engines.store import Session
from db.people import accounts, tokens
from db.schema.tables import User
from debrislab.project.opening import OpenProject
from debrislab.team.passwords import hash_password, is_password_of


@dataclass(frozen=True)
class Link:
    owner: User
    is_used: bool
    works: bool
    """For the browser that asked, which may be the one that has just used it."""


def find_link(project: OpenProject, invite: str, browser: str) -> Link | None:
    """None if it is revoked, long spent, or was never made."""
    with project.store.read() as session:
        return _link(session, invite, browser)


def _link(session: Session, invite: str, browser: str) -> Link | None:
    if (row := tokens.find_invite(session, invite)) is None:
        return None
    owner = session.get_one(User, row.user_id)
    if row.used_at:
        return Link(owner, is_used=True, works=bool(tokens.recent_sign_in(session, owner, browser)))
    return Link(owner, is_used=False, works=row.expires_at > time.time() and not owner.disabled)


def sign_in_by_link(project: OpenProject, invite: str, browser: str, password: str = "") -> str | None:
    """The sign-in's token, if the link works. With a link, nobody needs their old password to choose one."""
    link = find_link(project, invite, browser)
    if not (link and link.works):
        return None
    is_new = password and not link.is_used and not _has_this_password(link.owner, password)
    hashed = hash_password(link.owner, password) if is_new else None
    with project.store.write() as session:
        link, row = _link(session, invite, browser), tokens.find_invite(session, invite)
        if not (link and link.works and row):
            return None
        if not link.is_used:
            tokens.use_up(row)
            if hashed:
                _store_password(session, link.owner, hashed)
        return _sign_in(session, link.owner, browser)


def sign_in_by_password(project: OpenProject, name: str, password: str, browser: str) -> str | None:
    """The sign-in's token, if both are right."""
    named = None
    with project.store.read() as session, suppress(DebrislabError):  # What can be no name is nobody's.
        named = accounts.find_user(session, name)
    if not (is_password_of(named, password) and named):
        return None
    with project.store.write() as session:
        user = session.get_one(User, named.id)
        return _sign_in(session, user, browser) if user.password_hash == named.password_hash else None


def choose_password(project: OpenProject, user: User, token: str, password: str, present: str = "") -> None:
    """On the sign-in `token`. Whoever finds that left open can't replace a password without knowing it."""
    if user.password_hash and not is_password_of(user, present):
        if is_password_of(user, password):  # The same form again, as after a double click.
            return
        raise DebrislabError("That is not your present password. If it is forgotten, ask a lead for a link.")
    hashed = hash_password(user, password)
    with project.store.write() as session:
        now = tokens.token_holder(session, token, is_invite=False)
        if now is None or now.password_hash != user.password_hash:
            raise Outdated("Your sign-in or password changed meanwhile, so this one was not stored.")
        _store_password(session, now, hashed, spared=token)


def _has_this_password(user: User, password: str) -> bool:
    return user.password_hash is not None and is_password_of(user, password)


def _store_password(session: Session, user: User, hashed: str, spared: str = "") -> None:
    """An unused link could replace it again, and whoever knew the old one may be signed in with it."""
    if user.password_hash:
        tokens.revoke_tokens(session, user, spared)
    else:
        tokens.void_links(session, user)
    user.password_hash = hashed


def _sign_in(session: Session, user: User, browser: str) -> str:
    return tokens.recent_sign_in(session, user, browser) or tokens.issue_sign_in(session, user, browser)


def sign_out(project: OpenProject, token: str) -> None:
    with project.store.write() as session:
        tokens.revoke_token(session, token)
