"""What makes an export fit to publish: its datasheet, and no person's name in it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from consensus.classes import Mask
from db.engines.store import Session
from db.review.answers import TileAnswers
from db.schema.project_record import rules_in_force
from debrislab.project.opening import OpenProject
from debrislab.transfer.choosing import Chosen
from debrislab.transfer.datasheet import Datasheet, Tally
from debrislab.transfer.naming import Naming
from imagery.images import Picture
from imagery.progress import Progress


class Publication:
    def __init__(self, project: OpenProject, session: Session, chosen: Chosen, names: bool) -> None:
        self._project, self._session, self._chosen = project, session, chosen
        self.naming, self.result = Naming(session, names), chosen.result
        self._tally = Tally(rules_in_force(session).hold)

    def tiles(self, step: str, progress: Progress) -> Iterator[tuple[TileAnswers, Picture, Mask]]:
        """As `Chosen.tiles`, taking note of each."""
        for answers, picture, mask in self._chosen.tiles(step, progress):
            self._tally.add(answers, mask)
            yield answers, picture, mask

    def write_datasheet(self, folder: Path, content_hash: str | None = None) -> None:
        """After the last tile."""
        rule, left_out = self._chosen.rule, self.result.why_left_out()
        sheet = Datasheet(
            self._project, self._session, self.naming, self._tally, rule, left_out, content_hash
        )
        sheet.write(folder)
        self.result = replace(self.result, notes=(*sheet.notes, *self.naming.notes()))
