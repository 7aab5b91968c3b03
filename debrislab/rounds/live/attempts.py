"""The last attempt at a live model, and when the next is due. The server asks, so it loads no torch."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from db.models.catalogue import live_model
from db.models.lessons import LessonTile, labels_stand, lesson_tiles
from db.models.predictions import tiles_lacking_live_prelabel
from debrislab.project.opening import OpenProject
from imagery.files.atomic import write_whole
from training.backbones.weights import weights_present
from training.model_card import CARD_FILE

LEAST_POSITIVES = 5
POSITIVE_GROWTH, GROWTH, LEAST_NEW_TILES = 0.1, 0.25, 8
"""A refit waits for a tenth more tiles with debris, or a quarter more of any kind."""


class Attempt(BaseModel):
    """It is a file that no backup holds. Without it there is one refit too many."""

    settings: str
    lesson: list[LessonTile]
    model_id: int | None
    verdict: str


def _path(project: OpenProject) -> Path:
    return project.folder / "jobs" / "live.json"


def last_attempt(project: OpenProject) -> Attempt | None:
    with suppress(OSError, ValueError):
        return Attempt.model_validate_json(_path(project).read_bytes())
    return None


def note_attempt(project: OpenProject, attempt: Attempt) -> None:
    write_whole(_path(project), attempt.model_dump_json().encode())


def deciding_settings(project: OpenProject) -> str:
    settings = project.settings
    return repr((settings.training, settings.labeling.rule, settings.rounds.first_model_min_dice))


def can_refit(project: OpenProject) -> bool:
    """Withdrawing one needs no weights."""
    return not project.settings.rounds.live_model or weights_present(project.settings.training.backbone)


def refit_is_due(project: OpenProject) -> bool:
    with project.store.read() as session:
        live = live_model(session)
        if not project.settings.rounds.live_model:
            return live is not None
        last, lesson = last_attempt(project), lesson_tiles(session)
        if last is None or last.settings != deciding_settings(project):
            return bool(live or lesson)
        if live and not (live.id == last.model_id and (project.folder / live.folder / CARD_FILE).exists()):
            return True
        if not labels_stand(session, last.lesson):
            return True
    new, positives = set(lesson) - set(last.lesson), sum(tile.positive for tile in last.lesson)
    if sum(tile.positive for tile in new) >= max(1, int(POSITIVE_GROWTH * positives)):
        return True
    return len(new) >= max(LEAST_NEW_TILES, GROWTH * len(last.lesson))


def forget_attempt(project: OpenProject) -> None:
    _path(project).unlink(missing_ok=True)


def prelabels_are_due(project: OpenProject) -> bool:
    with project.store.read() as session:
        live = live_model(session)
        return live is not None and bool(tiles_lacking_live_prelabel(session, live.id, 1))
