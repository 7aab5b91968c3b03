"""The last part of a disk, which long work leaves to the annotators' answers."""

import errno
import shutil
from pathlib import Path

SPARE_BYTES = 500 * 10**6
SPARE_SHARE = 0.05
"""Of a disk too small to spare that much."""
CACHE_SPARE_BYTES = 4 * SPARE_BYTES
"""A cache stops well short of the spare part, or the job that fills it would be the next to stop."""


class DiskNearlyFull(OSError):
    """An `OSError`, so that it is handled as a full disk is, and never taken for one bad input file."""

    def __str__(self) -> str:
        return str(self.strerror)


def require_room(path: Path, size: int = 0) -> None:
    """Raises unless `size` bytes fit at `path`, which need not exist yet, beside the spare part."""
    folder, free, spare = _disk_of(path)
    if free - size < spare:
        needed = f"this needs {megabytes(size)}, and " if size else ""
        raise DiskNearlyFull(
            errno.ENOSPC,
            f"The disk that holds {folder} is nearly full: {megabytes(free)} are free, {needed}"
            f"the last {megabytes(spare)} are kept for annotators' work. Free some space and try again.",
        )


def room_at(path: Path) -> float:
    """The bytes that fit beside the spare part."""
    _, free, spare = _disk_of(path)
    return max(0, free - spare)


def has_room_for_cache(folder: Path, size: int) -> bool:
    return shutil.disk_usage(folder).free - size >= CACHE_SPARE_BYTES


def explained(error: OSError) -> str:
    """The system's words, with the remedy if space ran out."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not isinstance(error, DiskNearlyFull):
        return f"The disk took no more ({error.strerror}). Free some space and try again."
    return str(error)


def _disk_of(path: Path) -> tuple[Path, int, float]:
    """The nearest folder that exists, its disk's free bytes, and how many of them are to stay so."""
    folder = next(folder for folder in (path, *path.absolute().parents) if folder.is_dir())
    usage = shutil.disk_usage(folder)
    return folder, usage.free, min(SPARE_BYTES, usage.total * SPARE_SHARE)


def megabytes(size: float) -> str:
    return f"{size / 10**6:,.1f} MB"
