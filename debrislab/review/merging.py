"""The mask that a tile's answers come to."""

import hashlib

from consensus.classes import Mask, blank_mask
from consensus.overlap import Overlap
from consensus.reliability import learn_reliability
from consensus.rules import rule_named
from db.engines.store import Session
from db.review.answers import TileAnswers
from db.schema.project_record import rules_in_force
from db.statistics.overlaps import painted_tiles
from debrislab.project.opening import OpenProject


class Merger:
    """Merges by `rule`, else the project's. Make it outside the write lock, and use it for many tiles: a
    rule that learns reads them all.
    """

    def __init__(self, project: OpenProject, session: Session, rule: str | None = None) -> None:
        self._project, self.rule_name = project, rule or rules_in_force(session).rule
        self._rule = rule_named(self.rule_name)
        painted = painted_tiles(session) if self._rule.learns else []
        self._overlaps = {tile.tile_id: tile.overlap for tile in painted}
        self._reliability = learn_reliability(list(self._overlaps.values()))

    def basis(self, tile_id: int, of_answers: str) -> str:
        """`of_answers`, and what else decides the mask that they merge to."""
        overlap = self._overlaps.get(tile_id)
        learned = b"" if overlap is None else self.classes_of(overlap).tobytes()
        return f"{of_answers}.{hashlib.sha256(self.rule_name.encode() + learned).hexdigest()[:8]}"

    def consensus(self, answers: TileAnswers) -> Mask:
        """Blank where nobody has painted."""
        if not answers.masks:
            return blank_mask(self._project.picture(answers.tile).valid)
        return self._rule.merge(answers.stack(), answers.painter_ids, self._reliability)

    def final(self, answers: TileAnswers) -> Mask:
        """The lead's mask if the tile is settled, else the consensus."""
        settled = answers.settled_mask
        return self.consensus(answers) if settled is None else settled

    def classes_of(self, overlap: Overlap) -> Mask:
        """The consensus for each of the overlap's patterns."""
        return self._rule.merge(overlap.patterns, overlap.annotators, self._reliability)
