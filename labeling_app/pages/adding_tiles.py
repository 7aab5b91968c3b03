"""Moving tiles between the pool and the open round, as the pages offer it."""

from collections.abc import Sequence

from debrislab.messages.counting import counted
from debrislab.rounds.choosing import add_tiles, return_tiles
from labeling_app.pages.messages import done
from labeling_app.pages.steps import Proposal, propose
from labeling_app.pages.visit import Visit


def add_now(visit: Visit, tile_ids: Sequence[int]) -> tuple[str, int | None]:
    journal = add_tiles(visit.project, tile_ids, visit.user.id)
    return f"Added {counted(len(journal.tile_ids), 'tile')} to the round.", journal.step_id


def offer_to_add(visit: Visit, tile_ids: Sequence[int]) -> None:
    """Up to a round's worth go in at once: their count is on the button that was pressed."""
    settings, tiles = visit.project.settings, counted(len(tile_ids), "tile")
    if len(tile_ids) <= settings.rounds.tiles:
        done(*add_now(visit, tile_ids))
    lines = [
        f"That is {len(tile_ids) / settings.rounds.tiles:,.1f} times a round, and takes "
        f"{len(tile_ids) * settings.labeling.annotators_per_tile:,} votes before any painting.",
        "They queue behind the other tiles, and carry over from round to round until they are done.",
    ]
    propose(Proposal(f"Add {tiles} to the round?", lines, f"Add {tiles}", lambda: add_now(visit, tile_ids)))


def offer_to_return(visit: Visit, tile_ids: Sequence[int]) -> None:
    def run() -> tuple[str, int | None]:
        journal = return_tiles(visit.project, tile_ids, visit.user.id)
        return f"Returned {counted(len(journal.tile_ids), 'tile')} to the pool.", journal.step_id

    tiles = counted(len(tile_ids), "tile")
    lines = [
        "Nobody has answered, flagged or begun to paint them. Any that someone does meanwhile stay.",
        "The round tops itself up again when someone has nothing left to do.",
    ]
    propose(Proposal(f"Return {tiles} to the pool?", lines, f"Return {tiles}", run))
