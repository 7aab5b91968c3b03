"""Inviting people, and who they are once signed in."""

from dataclasses import dataclass
from itertools import count

from db.engines.store import Session
from db.history.sweeps import catch_up
from db.people import accounts, tokens
from db.schema.project_record import project_record
from db.schema.tables import User
from db.schema.vocabulary import Role, Stage
from db.statistics.counts import count_answers
from debrislab.project.opening import OpenProject

DEFAULT_PORT = 8501


@dataclass(frozen=True)
class Person:
    user: User
    votes: int
    masks: int
    sign_ins: int
    unused_links: int

    def as_row(self) -> dict[str, object]:
        user = self.user
        account = {"role": user.role, "disabled": user.disabled, "left_out": user.left_out}
        access = {
            "sign_ins": self.sign_ins,
            "unused_links": self.unused_links,
            "password": bool(user.password_hash),
        }
        work = {"votes": self.votes, "masks": self.masks}
        return {"name": user.name, **account, **access, **work, "pseudonym": user.pseudonym}


def _invite_link(project: OpenProject, session: Session, user: User) -> str:
    base = project.settings.server.public_url or project_record(session).served_url
    token = tokens.issue_invite(session, user)
    return f"{base or f'http://localhost:{DEFAULT_PORT}/'}invite/{token}"


def remember_served_url(project: OpenProject, url: str) -> None:
    """Invite links then name the address that the project was last served at."""
    with project.store.write() as session:
        project_record(session).served_url = url


def invite(project: OpenProject, name: str, role: Role) -> str:
    with project.store.write() as session:
        return _invite_link(project, session, accounts.add_user(session, name, role))


def new_link(project: OpenProject, name: str) -> str:
    with project.store.write() as session:
        return _invite_link(project, session, accounts.user_named(session, name))


def first_lead_link(project: OpenProject) -> str | None:
    """A link for a lead, made if there is none, unless one is signed in or has a password."""
    with project.store.write() as session:
        if tokens.a_lead_can_get_in(session):
            return None
        lead = next(
            (user for user in accounts.list_users(session) if user.is_lead and not user.disabled), None
        )
        if lead is None:
            names = ("Lead" if number == 1 else f"Lead {number}" for number in count(1))
            name = next(name for name in names if accounts.find_user(session, name) is None)
            lead = accounts.add_user(session, name, Role.LEAD)
        return _invite_link(project, session, lead)


def revoke(project: OpenProject, name: str, spared: str = "") -> None:
    """Signs someone out on every browser but the one whose token is `spared`, and voids their other ways in.

    Those are their links and their password. A leaked link may have been used, also to set a password.
    """
    with project.store.write() as session:
        tokens.revoke_all(session, accounts.user_named(session, name), spared)


def sign_out_elsewhere(project: OpenProject, user: User, spared: str) -> None:
    """The password stays, or whoever finds a sign-in left open could drop it and choose another."""
    with project.store.write() as session:
        tokens.revoke_tokens(session, user, spared)


def ways_in(project: OpenProject, user: User) -> tuple[int, int]:
    """How many sign-ins someone has, and how many unused links."""
    with project.store.read() as session:
        sign_ins, links = (tokens.count_tokens(session, is_invite=kind) for kind in (False, True))
        return sign_ins[user.id], links[user.id]


def set_disabled(project: OpenProject, name: str, disabled: bool) -> None:
    with project.store.write() as session:
        accounts.set_disabled(session, accounts.user_named(session, name), disabled)
    catch_up(project.store)


def list_people(project: OpenProject) -> list[Person]:
    with project.store.read() as session:
        answers = count_answers(session)
        sign_ins, links = (tokens.count_tokens(session, is_invite=kind) for kind in (False, True))
        return [
            Person(
                user,
                votes=answers.get((user.id, Stage.VOTE), 0),
                masks=answers.get((user.id, Stage.MASK), 0),
                sign_ins=sign_ins[user.id],
                unused_links=links[user.id],
            )
            for user in accounts.list_users(session)
        ]


def signed_in_user(project: OpenProject, token: str | None) -> User | None:
    if not token:
        return None
    with project.store.read() as session:
        return tokens.token_holder(session, token, is_invite=False)


def invited_user(project: OpenProject, invite: str) -> User | None:
    with project.store.read() as session:
        return tokens.token_holder(session, invite, is_invite=True)
