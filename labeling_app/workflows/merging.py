"""The mask that a tile's answers come to."""

from functools import cached_property

from consensus.classes import Mask, blank_mask
from consensus.overlap import Overlap
from consensus.reliability import Reliability, learn_reliability
from consensus.rules import rule_named
from db.answers import TileAnswers
from db.overlaps import painted_tiles
from db.project_record import rules_in_force
from db.store import Session
from labeling_app.workflows.project import Project


class Merger:
    """Merges by `rule`, else the project's. Use one for many tiles: a rule that learns then does so once."""

    def __init__(self, project: Project, session: Session, rule: str | None = None) -> None:
        self._project = project
        self._rule = rule_named(rule or rules_in_force(session).rule)
        self._painted = painted_tiles(session) if self._rule.learns else []

    @cached_property
    def _reliability(self) -> Reliability:
        return learn_reliability([tile.overlap for tile in self._painted])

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
