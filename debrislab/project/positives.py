"""How many tiles an export would label positive."""

from consensus.classes import is_debris
from consensus.reliability import Reliability
from consensus.rules import rule_named
from db.review.answers import tile_answers
from db.schema.project_record import rules_in_force
from db.schema.vocabulary import TileState
from db.statistics.counts import count_tiles
from db.statistics.overlaps import painted_tiles
from db.tiles.records import get_tile
from debrislab.project.opening import OpenProject
from debrislab.review.merging import Merger


def count_positives(project: OpenProject) -> int:
    """The stored count is made with nothing learned of the annotators, so a rule that learns corrects it."""
    with project.store.read() as session:
        groups = count_tiles(session)
        count = sum(group.tiles for group in groups if group.positive and group.state is TileState.COMPLETE)
        rule = rule_named(rules_in_force(session).rule)
        if not rule.learns:
            return count
        merger = Merger(project, session)
        for painted in painted_tiles(session):
            if painted.state is not TileState.COMPLETE or painted.settled:
                continue
            overlap = painted.overlap
            unlearned = rule.merge(overlap.patterns, overlap.annotators, Reliability())
            if not (is_debris(unlearned).any() and is_debris(merger.classes_of(overlap)).any()):
                tile = get_tile(session, painted.tile_id)
                count += int(is_debris(merger.final(tile_answers(session, tile))).any()) - tile.positive
        return count
