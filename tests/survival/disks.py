"""Disks that a test can fill: a small tmpfs, or, where nothing may be mounted, a limit on a process."""

import os
import resource
import shutil
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from debrislab.jobs.files import OUTCOME_BYTES

MEGABYTES = 48


@dataclass(frozen=True)
class SmallDisk:
    folder: Path

    def fill(self, pid=None, leaving=0):
        with (self.folder / "filler").open("ab") as filler, suppress(OSError):
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(self.folder).free - leaving)

    def free(self, pid=None):
        (self.folder / "filler").unlink(missing_ok=True)


@dataclass(frozen=True)
class SizeLimit:
    """The process can write nothing past a file's first block."""

    folder: Path

    def fill(self, pid=None):
        resource.prlimit(pid or 0, resource.RLIMIT_FSIZE, (OUTCOME_BYTES, resource.RLIM_INFINITY))

    def free(self, pid=None):
        resource.prlimit(pid or 0, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))


@contextmanager
def fillable_disk(folder):
    """DEBRISLAB_NO_MOUNT asks for the limit even where a disk could be mounted."""
    mount = ["mount", "-t", "tmpfs", "-o", f"size={MEGABYTES}m", "tmpfs", folder]
    if os.environ.get("DEBRISLAB_NO_MOUNT") or subprocess.run(mount, capture_output=True).returncode:
        yield SizeLimit(folder)
        return
    try:
        yield SmallDisk(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
