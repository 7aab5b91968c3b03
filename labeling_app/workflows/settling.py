"""A lead's decisions about tiles."""

from db import decisions
from db.answers import tile_answers
from db.tables import User
from db.tiles import get_tile, list_tiles
from db.vocabulary import UNFINISHED, DecisionKind
from labeling_app.workflows.merging import consensus_mask
from labeling_app.workflows.project import Project


def settle(project: Project, lead: User, tile_id: int, basis: str, kind: DecisionKind) -> None:
    with project.store.write() as session:
        answers = decisions.answers_as_seen(session, get_tile(session, tile_id), basis)
        mask = consensus_mask(project, answers) if kind is DecisionKind.CONSENSUS else None
        decisions.decide(session, answers, lead.id, kind, mask)


def finish_unfinished(project: Project, lead: User) -> int:
    """Goes ahead with the answers there are, on every tile that has any. Contested ones are still held."""
    with project.store.read() as session:
        tile_ids = [tile.id for tile in list_tiles(session, UNFINISHED) if tile.opened]
    finished = 0
    for tile_id in tile_ids:
        with project.store.write() as session:
            answers = tile_answers(session, get_tile(session, tile_id))
            if answers.tile.state in UNFINISHED and answers.grounds:
                decisions.decide(session, answers, lead.id, DecisionKind.FINISH)
                finished += 1
    return finished
