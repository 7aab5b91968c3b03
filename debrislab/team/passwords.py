"""What a password must be, and its hash. Each hash takes 64 MB and a good tenth of a second."""

import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from consensus.errors import DebrislabError
from db.schema.names import name_key
from db.schema.tables import User

SHORTEST, LONGEST = 8, 200

_ARGON2ID = PasswordHasher(parallelism=1)  # The other cores are for people's answers.


def hash_password(user: User, password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise DebrislabError(f"Choose a password of {SHORTEST} to {LONGEST} characters.")
    if name_key(password) == user.name_key or len(set(password)) < 3:
        raise DebrislabError("That password would be anyone's first guess. Choose another.")
    return _ARGON2ID.hash(_as_on_any_keyboard(password))


def is_password_of(user: User | None, password: str) -> bool:
    if user is None or user.password_hash is None:
        _ARGON2ID.hash(password)  # A quick no would tell a stranger which names are in the project.
        return False
    try:
        return _ARGON2ID.verify(user.password_hash, _as_on_any_keyboard(password))
    except VerificationError:
        return False


def _as_on_any_keyboard(password: str) -> str:
    return unicodedata.normalize("NFKC", password)
