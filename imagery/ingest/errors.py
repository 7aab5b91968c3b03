"""The failure of one source, which need not stop the others."""

from consensus.errors import DebrislabError
from imagery.ingest.locations import Location


class UnreadableRaster(DebrislabError):
    def __init__(self, path: Location, fault: str) -> None:
        super().__init__(path, fault)  # Both, so that it can be pickled on its way back from a worker.
        self.path, self.fault = path, fault

    def __str__(self) -> str:
        return f"{self.path} {self.fault}"


def damaged(path: Location, sign: object) -> UnreadableRaster:
    return UnreadableRaster(path, f"is truncated or damaged ({sign}). Get a whole copy of it.")


def unreadable(path: Location, error: OSError) -> UnreadableRaster:
    return UnreadableRaster(path, f"cannot be read ({error.strerror}). Check the path and its permissions.")


def changed(path: Location) -> UnreadableRaster:
    return UnreadableRaster(path, "changed while it was being read. Try again.")
