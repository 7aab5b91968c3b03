"""Deleting tiles while people go on labeling them."""

from collections.abc import Mapping, Sequence
from secrets import token_hex

from consensus.errors import Outdated
from consensus.runs import to_runs
from db.engines.store import Session
from db.mending import deleting
from db.mending.contents import Contents
from db.queue.claims import find_assignment
from db.queue.tickets import ticket_for
from db.queue.waiting_answers import keep_waiting
from db.schema.packing import unpack
from db.schema.project_record import project_record
from db.schema.tables import Annotation, RemovedTile, Tile
from db.schema.vocabulary import Stage

TILES_A_TURN = 20
"""Each may have a dozen masks."""


def take_out(
    session: Session, tiles: Sequence[Tile], counted: Contents, models_by_tile: Mapping[int, list[int]]
) -> None:
    """No work is lost that was not `counted`, and so shown and backed up.

    An answer that came later waits for its tile, as one does that is still in a browser.
    """
    by_id = {tile.id: tile for tile in tiles}
    answers, decisions = deleting.work_on(session, by_id)
    late = [answer for answer in answers if (answer.id, answer.created_at) not in counted.answers]
    if any((one.id, one.created_at) not in counted.decisions for one in decisions) or any(
        answer.seconds is None for answer in late
    ):
        raise Outdated(
            "A lead has decided or imported one of these tiles meanwhile, so this stopped short of it."
        )
    for answer in late:
        _keep_waiting(session, by_id[answer.tile_id], answer)
    session.add_all(
        RemovedTile(
            content_hash=tile.content_hash,
            event=tile.event.name,
            epsg=tile.event.epsg,
            tile_meters=tile.event.tile_meters,
            cell_column=tile.cell_column,
            cell_row=tile.cell_row,
            split=tile.split,
            model_ids=models_by_tile.get(tile.id, []),
        )
        for tile in tiles
        if tile.opened or tile.id in models_by_tile
    )
    deleting.delete_tiles(session, by_id)


def _keep_waiting(session: Session, tile: Tile, answer: Annotation) -> None:
    assignment = find_assignment(session, tile.id, answer.stage, answer.user_id)
    assert assignment is not None
    said = (
        {"runs": to_runs(unpack(answer.mask, tile))}
        if answer.stage is Stage.MASK
        else {"positive": answer.positive}
    )
    sent = {
        "id": answer.submission_id or token_hex(16),
        "kind": answer.stage,
        "tile": tile.id,
        "ticket": ticket_for(tile, assignment).signed(project_record(session).ticket_key, answer.user),
        "seconds": answer.seconds,
    }
    keep_waiting(session, answer.user_id, tile.content_hash, sent | said)


def in_small_chunks(tile_ids: Sequence[int]) -> list[Sequence[int]]:
    return [tile_ids[start : start + TILES_A_TURN] for start in range(0, len(tile_ids), TILES_A_TURN)]
