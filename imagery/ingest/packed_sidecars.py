"""Showing GDAL the sidecars of an image in an archive. None of those shown can name a file for it to open."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

import rasterio
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader, MemoryFile

from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.local import LocalFile, content_hash, files_beside

MAX_SIDECAR_BYTES = 50 * 10**6


def packed_sidecars(path: Path, endings: Sequence[str]) -> dict[str, LocalFile]:
    """By their endings, which follow the image's stem."""
    found = files_beside(path, [path.stem + ending for ending in endings])
    for file in found.values():
        if file.size > MAX_SIDECAR_BYTES:
            fault = f"is over {MAX_SIDECAR_BYTES // 10**6} MB, the limit for a sidecar. Leave it out."
            raise UnreadableRaster(file.path, fault)
        # One that cannot be read, or fails its checksum, must not pass for absent or whole.
        content_hash(file)
    return {name.removeprefix(path.stem): file for name, file in found.items()}


@contextmanager
def placed_by_sidecars(path: Path) -> Iterator[DatasetReader]:
    """A one-pixel stand-in for the image, in memory with its world file and the like.

    GDAL takes a file from a rasterio opener to be at its end, so it reads no lines of text through one.
    """
    kind = path.suffix.lower()
    # The later of two is the one that GDAL prefers.
    world_files = (".wld", f"{kind}w", f"{kind[:2]}{kind[-1]}w")
    found = packed_sidecars(path, (*world_files, ".tab", ".rpb", "_rpc.txt"))
    sidecars = {".wld" if ending in world_files else ending: file for ending, file in found.items()}
    folder = uuid4().hex
    with ExitStack() as files, warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        image = files.enter_context(MemoryFile(dirname=folder, filename="image.tif"))
        image.open(driver="GTiff", width=1, height=1, count=1, dtype="uint8").close()
        for ending, file in sidecars.items():
            files.enter_context(MemoryFile(file.fetch(0, file.size), folder, f"image{ending}"))
        yield files.enter_context(rasterio.open(image.name, driver="GTiff"))
