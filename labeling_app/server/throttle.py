"""How much one person, and everyone who is signed out, may ask of the server.

People are counted by who they are and never by address: behind a proxy they all share one, with strangers.
"""

import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from limits import RateLimitItemPerMinute, RateLimitItemPerSecond
from limits.aio.storage import MemoryStorage
from limits.aio.strategies import FixedWindowRateLimiter

from consensus.errors import DebrislabError
from db.schema.names import MAX_NAME_LENGTH, name_key
from db.schema.tables import User

Held = Literal["body", "socket", "nothing"]
"""What a request keeps in the server's memory while it lasts."""

# A first visit loads about 200 files, and a quick annotator makes ten requests a second.
PER_PERSON = RateLimitItemPerSecond(3000, 30)
ALL_SIGNED_OUT = RateLimitItemPerSecond(600, 30)
GUESSES_AT_A_NAME = RateLimitItemPerMinute(10, 15)
AT_ONCE: dict[Held, float] = {"body": 16, "socket": 64, "nothing": math.inf}


class Throttle:
    """For use on the event loop only."""

    def __init__(self) -> None:
        self._windows = FixedWindowRateLimiter(MemoryStorage())
        self._held: Counter[tuple[str, Held]] = Counter()

    async def seconds_to_wait(self, user: User | None, held: Held = "nothing") -> int:
        """Counts a request. 0 lets it through."""
        limit, key = PER_PERSON if user else ALL_SIGNED_OUT, _key(user)
        if not await self._windows.hit(limit, key):
            window = await self._windows.get_window_stats(limit, key)
            return max(math.ceil(window.reset_time - time.time()), 1)
        return int(self._held[key, held] >= AT_ONCE[held])

    @contextmanager
    def holding(self, user: User | None, held: Held) -> Iterator[None]:
        self._held[_key(user), held] += 1
        try:
            yield
        finally:
            self._held[_key(user), held] -= 1


def _key(user: User | None) -> str:
    return str(user.id) if user else "signed out"


class TooManyGuesses(DebrislabError):
    pass


class Guesses:
    """Tries at the password of each name, known or not. For use on the event loop only."""

    def __init__(self) -> None:
        self._windows = FixedWindowRateLimiter(MemoryStorage())

    async def count(self, name: str) -> None:
        """Before the password is looked at, so that guesses sent together can't outrun the count."""
        if not await self._windows.hit(GUESSES_AT_A_NAME, _guessed(name)):
            window = await self._windows.get_window_stats(GUESSES_AT_A_NAME, _guessed(name))
            minutes = max(math.ceil((window.reset_time - time.time()) / 60), 1)
            raise TooManyGuesses(
                f"Too many wrong passwords for this name. Wait {minutes} min, or ask a lead for a link."
            )

    async def forget(self, name: str) -> None:
        await self._windows.clear(GUESSES_AT_A_NAME, _guessed(name))


def _guessed(name: str) -> str:
    return name_key(name)[:MAX_NAME_LENGTH]
