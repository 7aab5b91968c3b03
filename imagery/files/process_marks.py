"""A short name for a process, by which others can tell later that it has ended."""

import os
import re
import socket
import zlib

import psutil

_COMPUTER = f"{zlib.crc32(socket.gethostname().encode()):08x}"


def process_mark(pid: int | None = None) -> str:
    """Of this process, unless another is named."""
    return f"{_COMPUTER}-{pid or os.getpid()}"


def has_ended(mark: str) -> bool:
    """False if that can't be known: a folder may be shared with processes on other computers."""
    local = re.fullmatch(rf"{_COMPUTER}-(\d{{1,9}})", mark)
    return local is not None and not psutil.pid_exists(int(local[1]))
