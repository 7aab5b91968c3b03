"""Where grids are kept, and which are lacking. The server asks, so nothing here loads torch."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from db.queue.upcoming import Pictures, gold_to_paint, next_to_paint, pictures_of
from debrislab.project.opening import OpenProject

FORMAT = 1
"""Raise it when the editor comes to read a grid otherwise."""
NEXT_TILES, LATER_TILES = 8, 500


def _folder(project: OpenProject) -> Path:
    return project.cache_folder / "click-grids"


def grid_path(project: OpenProject, content_hash: str) -> Path:
    """Any backbone's grid serves, so it outlasts a change of backbone."""
    return _folder(project) / f"{content_hash}.{FORMAT}.json.gz"


def ask_for_grid(project: OpenProject, tile_id: int) -> None:
    """Puts a tile that someone holds before the others."""
    with suppress(OSError):
        _folder(project).mkdir(parents=True, exist_ok=True)
        (_folder(project) / f"{tile_id}.asked").touch()


def _asked_for(project: OpenProject) -> dict[int, Path]:
    return {int(path.stem): path for path in _folder(project).glob("*.asked") if path.stem.isdecimal()}


def _lacking(project: OpenProject, pictures: Pictures) -> list[int]:
    return [
        tile for tile, content_hash in dict(pictures).items() if not grid_path(project, content_hash).exists()
    ]


def lacking_now(project: OpenProject) -> list[int]:
    asked = list(_asked_for(project))[:LATER_TILES]
    with project.store.read() as session:
        return _lacking(project, [*pictures_of(session, asked), *next_to_paint(session, NEXT_TILES)])


def lacking_later(project: OpenProject) -> list[int]:
    """Gold tiles come first: one that alone lacked its grid would stand out as a check."""
    with project.store.read() as session:
        return _lacking(project, [*gold_to_paint(session, LATER_TILES), *next_to_paint(session, LATER_TILES)])


def forget_answered_asks(project: OpenProject) -> None:
    asked = dict(list(_asked_for(project).items())[:LATER_TILES])
    with project.store.read() as session:
        lacking = _lacking(project, pictures_of(session, list(asked)))
    for tile_id in asked.keys() - lacking:
        asked[tile_id].unlink(missing_ok=True)


def delete_grids_but(project: OpenProject, content_hashes: Collection[str]) -> None:
    for path in _folder(project).glob("*.json.gz"):
        if path.name.partition(".")[0] not in content_hashes:
            with suppress(OSError):
                path.unlink()
