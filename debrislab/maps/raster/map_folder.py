"""A map's folder: its files, and beside them the blocks that let a run go on or be repeated quickly."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from consensus.errors import DebrislabError
from debrislab.maps.raster.assembly import forget_scores, scored_blocks
from debrislab.maps.raster.blocks import FinishedBlocks
from debrislab.maps.raster.holes import may_have_holes
from debrislab.maps.raster.manifest import Manifest
from imagery.files.atomic import remove_abandoned, scratch_folder, sync_file
from imagery.ingest.finding import MAP_BLOCKS_FOLDER
from training.settings import Precision

MANIFEST_FILE = "manifest.json"
READERS_SUFFIXES = (".aux.xml", ".ovr", "-wal", "-shm")
"""Of files that a GIS leaves beside one that it opens, and would apply to its successor."""


def check_out(out: Path) -> None:
    visible = (path for path in out.glob("*") if not path.name.startswith("."))
    if out.is_file() or (any(visible) and not (out / MAP_BLOCKS_FOLDER).is_dir()):
        raise DebrislabError(f"{out} exists and is neither empty nor a map's folder. Give another --out.")


def finished_blocks(out: Path) -> FinishedBlocks:
    """The model's blocks of the map in `out`."""
    return FinishedBlocks(
        out / MAP_BLOCKS_FOLDER, Manifest.read(out / MAP_BLOCKS_FOLDER / MANIFEST_FILE).grid
    )


@contextmanager
def claimed(out: Path, manifest: Manifest, *, overwrite: bool = False) -> Iterator[FinishedBlocks]:
    """Keeps other runs out of `out`, and yields those of its blocks that hold for the map of `manifest`."""
    check_out(out)
    folder = out / MAP_BLOCKS_FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise DebrislabError(
            f"Another run is mapping into {out}. Let it end, or give another --out."
        ) from None
    try:
        remove_abandoned(folder, after_seconds=0)  # With the lock held, nobody else is writing.
        if (folder / MANIFEST_FILE).exists() or FinishedBlocks(folder, manifest.grid).finished():
            _forget_what_differs(out, manifest, overwrite)
            manifest = manifest.model_copy(
                update={"precision": Manifest.read(folder / MANIFEST_FILE).precision}
            )
        manifest.write(folder / MANIFEST_FILE)
        yield FinishedBlocks(folder, manifest.grid)
    finally:
        lock.release()


def settle_precision(out: Path, offered: Sequence[Precision], *, overwrite: bool) -> Precision:
    """For the blocks that a claimed `out` lacks: that of those it has, or else the first that is offered."""
    path, blocks = out / MAP_BLOCKS_FOLDER / MANIFEST_FILE, finished_blocks(out)
    manifest, scored = Manifest.read(path), scored_blocks(blocks)
    if scored and manifest.precision in offered:
        return manifest.precision
    if scored and not overwrite:
        raise DebrislabError(
            f"{out} holds a map, or the start of one, made in {manifest.precision}, which only some CPUs "
            "have. Finish it on one of those with --device cpu, or give --overwrite to start it again."
        )
    forget_scores(blocks, scored)
    manifest.model_copy(update={"precision": offered[0]}).write(path)
    return offered[0]


@contextmanager
def publishing(out: Path, names: Collection[str], last: str) -> Iterator[Path]:
    """Yields an empty folder, whose files then replace those of `names` in a claimed `out`.

    While the file `last` is in `out`, the others are whole and of the same map.
    """
    with scratch_folder(out / MAP_BLOCKS_FOLDER / "staging") as staging:
        yield staging
        written = sorted(staging.iterdir(), key=lambda path: path.name == last)
        for path in written:
            sync_file(path)
        for name in (last, *names):
            remove_with_sidecars(out / name)
        for path in written:
            path.replace(out / path.name)


def _forget_what_differs(out: Path, manifest: Manifest, overwrite: bool) -> None:
    old = Manifest.read(out / MAP_BLOCKS_FOLDER / MANIFEST_FILE)
    blocks = FinishedBlocks(out / MAP_BLOCKS_FOLDER, old.grid)
    if not overwrite and (difference := old.difference_from(manifest)) and list(blocks):
        raise DebrislabError(
            f"{out} holds a map, or the start of one, made with {difference}. "
            "Give another --out, or --overwrite to replace it."
        )
    stale = old.stale_for(manifest)
    if old.format_version == 1:  # It took black holes for ground.
        stale |= {block for block in blocks if may_have_holes(blocks.preview(block), old.grid.block_meters)}
    forget_scores(blocks, stale)


def remove_with_sidecars(path: Path) -> None:
    try:
        for suffix in ("", *READERS_SUFFIXES):
            Path(f"{path}{suffix}").unlink(missing_ok=True)
    except PermissionError as error:
        raise DebrislabError(
            f"{path} can't be replaced. Close it in other programs and map again; the model's work is kept."
        ) from error
