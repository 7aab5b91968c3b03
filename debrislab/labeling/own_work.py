"""What one person has answered, set aside or left unfinished, for them to look over."""

from dataclasses import dataclass
from typing import Literal

from PIL import Image

from db.queue import own_work
from db.schema.packing import unpack
from db.schema.tables import Tile, User
from db.schema.vocabulary import Stage, TileState
from debrislab.labeling.revisions import OwnWork
from debrislab.labeling.tasks import require_given
from debrislab.project.opening import OpenProject
from debrislab.project.previews import preview

MOST_LISTED = 2000


@dataclass
class Entry:
    tile: Tile
    stage: Stage
    kind: Literal["flag", "skip", "draft", "answer"]
    positive: bool | None = None
    answer_id: int | None = None
    draft_version: int | None = None
    """Set if it has strokes that were not submitted."""


def list_own_work(project: OpenProject, user: User) -> list[Entry]:
    """Each tile once in a stage: first what has no answer, then this round's answers, the newest first."""
    with project.store.read() as session:
        asked = session, user.id, MOST_LISTED
        answers, drafts = own_work.answers_this_round(*asked), own_work.drafted_tiles(*asked)
        flags, skips = own_work.open_flags(*asked), own_work.skipped_tiles(*asked)
    versions = {tile.id: version for tile, version in drafts}
    painted = {tile.id for answer, tile in answers if answer.stage is Stage.MASK}
    entries = [
        *(
            Entry(tile, Stage.MASK if to_paint or tile.id in versions else Stage.VOTE, "flag")
            for tile, to_paint in flags
        ),
        *(Entry(tile, stage, "skip") for tile, stage in skips),
        *(
            Entry(tile, Stage.MASK, "draft")
            for tile, _ in drafts
            if not (tile.id in painted or tile.settled or tile.state is TileState.EXCLUDED)
        ),
        *(Entry(tile, answer.stage, "answer", answer.positive, answer.id) for answer, tile in answers),
    ]
    listed: dict[tuple[int, Stage], Entry] = {}
    for entry in entries:
        entry.draft_version = versions.get(entry.tile.id) if entry.stage is Stage.MASK else None
        listed.setdefault((entry.tile.id, entry.stage), entry)
    return list(listed.values())


def own_thumbnail(project: OpenProject, user: User, tile_id: int) -> Image.Image:
    """With their unsubmitted strokes, else their mask."""
    with project.store.read() as session:
        tile = require_given(session, user, tile_id, Stage.MASK)
        work = OwnWork(session, user.id, tile, Stage.MASK)
        newest = work.draft if work.has_strokes else work.answer
        mask = unpack(newest.mask, tile) if newest else None
    return preview(project, tile, mask)
