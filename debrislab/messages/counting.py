"""Small pieces of messages."""

import time
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def dated(seconds: float) -> str:
    """Such as "3 days ago, on 2026-01-05 at 14:02 UTC", in the zone of the project's computer."""
    passed, ago = time.time() - seconds, "just now"
    for unit, length in (("minute", 60), ("hour", 3600), ("day", 86400)):
        if passed >= length:
            ago = f"{counted(int(passed // length), unit)} ago"
    return f"{ago}, on {time.strftime('%Y-%m-%d at %H:%M %Z', time.localtime(seconds))}"


def in_bytes(size: int) -> str:
    """
    >>> [in_bytes(size) for size in (41_200, 5_460_000, 67 * 10**9)]
    ['41 kB', '5.5 MB', '67.0 GB']
    """
    if size < 10**6:
        return f"{size / 10**3:.0f} kB"
    return f"{size / 10**6:.1f} MB" if size < 10**9 else f"{size / 10**9:,.1f} GB"


def named_models(ids: Sequence[int]) -> str:
    """
    >>> named_models([4]), named_models([1, 2, 5])
    ('model 4', 'models 1, 2 and 5')
    """
    *others, last = ids
    return f"models {', '.join(map(str, others))} and {last}" if others else f"model {last}"


def rough_time(seconds: float) -> str:
    """
    >>> rough_time(20), rough_time(650), rough_time(9000)
    ('under a minute', 'about 11 minutes', 'about 2.5 hours')
    """
    if seconds < 60:
        return "under a minute"
    if seconds < 5400:
        return f"about {counted(round(seconds / 60), 'minute')}"
    return f"about {seconds / 3600:.1f} hours"
