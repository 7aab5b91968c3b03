"""What annotators are told to look for, with example tiles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from consensus.classes import Mask
from consensus.errors import DebrislabError, Outdated
from db.engines.store import Session
from db.review import examples
from db.review.answers import tile_answers
from db.schema.project_record import project_record
from db.schema.tables import Tile
from db.schema.vocabulary import TileState
from db.tiles.records import get_tile
from debrislab.project.opening import OpenProject
from debrislab.review.merging import Merger

MAX_TEXT_LENGTH = 20_000
MAX_CAPTION_LENGTH = 300
MAX_EXAMPLES = 24
MAX_CANDIDATES = 1000
NO_TREES = "Fallen trees and other vegetation are not counted."
_SPEAKS_OF_TREES = re.compile(r"\b(trees?|vegetat\w+|branch(es)?|limbs?|logs?)\b", re.IGNORECASE)


@dataclass(frozen=True)
class ExampleTile:
    tile: Tile
    caption: str
    mask: Mask


def guideline_text(project: OpenProject) -> str:
    with project.store.read() as session:
        return _text(session)


def _text(session: Session) -> str:
    return project_record(session).guidelines or _default()


def _default() -> str:
    return files(__package__).joinpath("default_guidelines.md").read_text(encoding="utf-8")


def what_counts_as_debris(project: OpenProject) -> str:
    """For a report. Its readers would take fallen trees for debris, unless they are told."""
    with project.store.read() as session:
        own = project_record(session).guidelines
    definition, _, *how_to_label = filter(None, _default().splitlines())
    if own is None:
        return f"{definition} {NO_TREES}"
    for instruction in how_to_label:
        own = re.sub(rf"\s*{re.escape(instruction)}", "", own)
    return own if _SPEAKS_OF_TREES.search(own) else f"{own}\n\n{NO_TREES}"


def set_guideline_text(project: OpenProject, text: str, seen: str | None = None) -> None:
    """An empty text brings back the default. `seen` is the text that it replaces."""
    if len(text) > MAX_TEXT_LENGTH:
        raise DebrislabError(f"Shorten the guidelines to {MAX_TEXT_LENGTH:,} characters.")
    with project.store.write() as session:
        if seen not in (None, _text(session)):
            raise Outdated(
                "Someone else has saved the guidelines meanwhile, and nothing was overwritten. Work their "
                f"changes into your text, and save again. They wrote:\n\n{_text(session)}"
            )
        project_record(session).guidelines = text.strip() or None


def example_tiles(project: OpenProject) -> list[ExampleTile]:
    """Those that are complete now: one that is open again would show its painters an answer."""
    with project.store.read() as session:
        shown = [one for one in examples.list_examples(session) if one.tile.state is TileState.COMPLETE]
        if not shown:
            return []
        merger = Merger(project, session)
        return [
            ExampleTile(one.tile, one.caption, merger.final(tile_answers(session, one.tile))) for one in shown
        ]


def add_example(project: OpenProject, tile_id: int, caption: str) -> None:
    with project.store.write() as session:
        tile = get_tile(session, tile_id)
        if tile.state is not TileState.COMPLETE:
            raise DebrislabError("Only a complete tile can be an example. Settle it first.")
        if len(examples.list_examples(session)) >= MAX_EXAMPLES:
            raise DebrislabError(f"The guidelines hold at most {MAX_EXAMPLES} examples. Remove one first.")
        examples.set_example(session, tile.id, caption.strip()[:MAX_CAPTION_LENGTH])


def remove_example(project: OpenProject, tile_id: int) -> None:
    with project.store.write() as session:
        examples.remove_example(session, tile_id)


def example_candidates(project: OpenProject) -> Sequence[Tile]:
    with project.store.read() as session:
        return examples.candidates(session, MAX_CANDIDATES)


def finished_mask(project: OpenProject, tile_id: int) -> Mask:
    with project.store.read() as session:
        return Merger(project, session).final(tile_answers(session, get_tile(session, tile_id)))
