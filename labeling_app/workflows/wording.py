"""Small pieces of messages."""

import time


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def dated(seconds: float) -> str:
    """Such as "3 days ago, on 2026-01-05 at 14:02 UTC", in the zone of the project's computer."""
    passed, ago = time.time() - seconds, "just now"
    for unit, length in (("minute", 60), ("hour", 3600), ("day", 86400)):
        if passed >= length:
            ago = f"{counted(int(passed // length), unit)} ago"
    return f"{ago}, on {time.strftime('%Y-%m-%d at %H:%M %Z', time.localtime(seconds))}"
