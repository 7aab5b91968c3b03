"""Tiles that go out to be labelled in another tool, with their pre-labels."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from consensus.classes import Mask, is_debris
from db.engines.store import Session
from db.models.exported_prelabels import exported_prelabel_ids, set_exported
from db.models.predictions import current_prelabel_id, prelabel_mask
from db.review.answers import tile_answers
from db.schema.tables import Tile
from db.tiles.records import get_tile
from debrislab.project.opening import OpenProject


@contextmanager
def handing_out(project: OpenProject, tile_ids: Sequence[int], blank: bool) -> Iterator[dict[int, int]]:
    """Yields the pre-labels' ids, by tile. They are recorded first, so that none is deleted meanwhile."""
    prelabels: dict[int, int] = {}
    newly: list[int] = []

    def hand_out(session: Session, tile_id: int) -> None:
        tile = get_tile(session, tile_id)
        tile.opened = True  # No ingest may change the picture that its labels will come back to.
        if not blank and (prelabel_id := _prelabel_for(session, tile)):
            prelabels[tile_id] = prelabel_id
            if prelabel_id not in exported_prelabel_ids(session, tile_id):
                newly.append(prelabel_id)
                set_exported(session, prelabel_id, True)

    try:
        project.store.in_turns(tile_ids, hand_out)
        yield prelabels
    except BaseException:
        project.store.in_turns(newly, lambda session, prelabel_id: set_exported(session, prelabel_id, False))
        raise


def _prelabel_for(session: Session, tile: Tile) -> int | None:
    """As in the editor, a tile's last painter starts blank if none before has."""
    masks = tile_answers(session, tile).masks if tile.masks_wanted == 1 else []
    if masks and all(mask.had_prelabel for mask in masks):
        return None
    return current_prelabel_id(session, tile)


def is_untouched_prelabel(session: Session, tile: Tile, mask: Mask) -> bool:
    """Whether this is a model's debris, pixel for pixel as it went out."""
    exported = exported_prelabel_ids(session, tile.id)
    return any(np.array_equal(prelabel_mask(session, tile, one), mask) for one in exported) and bool(
        is_debris(mask).any()
    )
