"""Asking a web server, which may be busy for a while."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import responses
from itertools import count
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import HTTPError, ReadTimeoutError

from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.locations import Url
from imagery.ingest.waiting import pause

STALL_SECONDS = 20
FIRST_WAIT_SECONDS = 0.5
"""It doubles with each try."""
TRIES = 8
TRIES_OF_A_STRANGER = 3
"""Of a server that has never answered, whose name is more likely mistyped."""
MAX_WAIT_SECONDS = 300
"""For one request, in all."""
REMEMBERED_SECONDS = 60

Result = TypeVar("Result")


class _Failure(NamedTuple):
    fault: str
    """Follows the URL in a message."""
    tries: int
    asked_seconds: float = 0


class _Busy(Exception):
    """Holds a `_Failure`."""


class _Outage(NamedTuple):
    """A server that was given up on. Each of its thousand other files must not be waited for as well."""

    fault: str
    quiet_until: float
    forgotten_at: float


_answered: set[str] = set()
_outages: dict[str, _Outage] = {}


def ask(
    session: requests.Session,
    url: Url,
    headers: Mapping[str, str],
    take: Callable[[requests.Response], Result],
) -> Result:
    """What `take` makes of the answer to a GET. Both are tried again after a failure that may pass."""
    if url.secret is None:
        raise UnreadableRaster(url, "is a URL, which is read only where it is given on the command line.")
    server = urlsplit(url.public).netloc
    outage = _outages.get(server, _Outage("", 0, 0))
    if time.monotonic() < outage.quiet_until:
        raise UnreadableRaster(url, outage.fault)
    waited = 0.0
    for tries in count(1):
        # The libraries' errors quote the address, so none is kept as a cause.
        try:
            with session.get(url.secret, headers=headers, stream=True, timeout=STALL_SECONDS) as response:
                _answered.add(server)
                _check_status(url, response)
                result = take(response)
            _outages.pop(server, None)
            return result
        except (_Busy, requests.RequestException, HTTPError, ValueError) as error:
            failure = _failure(error, server)
        seconds = max(failure.asked_seconds, FIRST_WAIT_SECONDS * 2 ** (tries - 1))
        waited += seconds
        if tries >= failure.tries or waited > MAX_WAIT_SECONDS or time.monotonic() < outage.forgotten_at:
            break
        pause(f"Waiting for {server}", seconds)
    if failure.tries > 1:
        quiet_until = time.monotonic() + min(failure.asked_seconds, MAX_WAIT_SECONDS)
        _outages[server] = _Outage(failure.fault, quiet_until, quiet_until + REMEMBERED_SECONDS)
    raise UnreadableRaster(url, failure.fault)


def _failure(error: Exception, server: str) -> _Failure:
    match error:
        case _Busy(args=[_Failure() as failure]):
            return failure
        case requests.Timeout() | ReadTimeoutError():
            return _Failure(
                f"sent nothing for {STALL_SECONDS:g} seconds. Check the network, and try again.", 1
            )
        case requests.exceptions.SSLError():
            tries = TRIES if server in _answered else 1
            return _Failure("has no certificate that this computer trusts. Check the address.", tries)
        case requests.ConnectionError():
            tries = TRIES if server in _answered else TRIES_OF_A_STRANGER
            return _Failure("cannot be reached. Check the address and the network, and try again.", tries)
        case HTTPError() if not isinstance(error, ValueError):
            return _Failure("was cut off in mid-transfer. Check the network, and try again.", TRIES)
    return _Failure("leads to no file. Check the address.", 1)


def _check_status(url: Url, response: requests.Response) -> None:
    code = response.status_code
    answer = f"answered {code} {responses.get(code, '')}".rstrip()
    if code >= 500 or code in (408, 429):
        seconds = _asked_seconds(response.headers)
        asked = f", and asks to be left alone for {seconds:,.0f} seconds" if seconds >= 1 else ""
        raise _Busy(_Failure(f"{answer}{asked}. Try again later.", TRIES, seconds))
    if code in (401, 403):
        raise UnreadableRaster(url, f"{answer}. If it is signed, put it in quotes, or get a fresh one.")
    if code >= 300:
        raise UnreadableRaster(url, f"{answer}. Check the address.")


def _asked_seconds(headers: Mapping[str, str]) -> float:
    """A date counts from the server's own clock, which ours may not match.

    >>> [_asked_seconds({"Retry-After": text}) for text in (" 7", "1.5", "-3", "soon", "nan", "")]
    [7.0, 1.5, 0, 0, 0, 0]
    """
    asked = headers.get("Retry-After", "").strip()
    if asked.replace(".", "", 1).isdecimal():
        return float(asked)
    with suppress(ValueError, OverflowError):
        if then := parsedate_tz(asked):
            now = parsedate_tz(headers.get("Date", ""))
            return max(0, mktime_tz(then) - (mktime_tz(now) if now else time.time()))
    return 0
