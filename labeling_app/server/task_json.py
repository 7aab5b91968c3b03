"""Tasks in the form that the editor reads."""

from typing import Any

from consensus.runs import to_runs
from db.schema.tables import BeforeTile, Tile, User
from db.schema.vocabulary import Stage
from db.tiles.surroundings import Surroundings
from debrislab.labeling.own_work import Entry
from debrislab.labeling.revisions import Rival, Seen
from debrislab.labeling.tasks import Task, paintable
from debrislab.project.opening import OpenProject
from labeling_app.wording.blank_starts import WHY_BLANK


def image_url(tile: Tile) -> str:
    return f"api/tiles/{tile.id}/image?v={tile.content_hash[:16]}"


def click_grid_url(tile: Tile) -> str:
    return f"api/tiles/{tile.id}/click-grid?v={tile.content_hash[:16]}"


def before_url(tile_id: int, before: BeforeTile) -> str:
    return f"api/tiles/{tile_id}/before?v={before.content_hash[:16]}"


def tile_json(tile: Tile) -> dict[str, Any]:
    return {
        "tile": tile.id,
        "name": tile.name,
        "width": tile.width,
        "height": tile.height,
        "meters_per_pixel": tile.meters_per_pixel,
        "image": image_url(tile),
    }


def surroundings_json(tile: Tile, around: Surroundings) -> dict[str, Any]:
    def neighbour(right: int, down: int, other: Tile) -> dict[str, Any]:
        before = around.before.get((right, down))
        return {
            "dx": right,
            "dy": down,
            "image": image_url(other),
            "before": before and before_url(other.id, before),
        }

    own = around.before.get((0, 0))
    return {
        "neighbours": [neighbour(*offset, other) for offset, other in around.neighbours.items()],
        "before": own
        and {
            "image": before_url(tile.id, own),
            "flight": own.flight.name,
            "date": own.flight.date and own.flight.date.isoformat(),
        },
    }


def _seen_json(seen: Seen | None) -> dict[str, Any] | None:
    return seen.model_dump() if seen else None


def _draft_json(task: Task) -> dict[str, Any] | None:
    draft = task.draft
    if draft is None or (strokes := task.strokes) is None:
        return None
    runs = to_runs(strokes)
    return {"runs": runs, "seconds": draft.seconds, "based_on": _seen_json(task.draft_based_on)}


def entry_json(entry: Entry, user: User) -> dict[str, Any]:
    version = f"{user.id}-{entry.answer_id}-{entry.draft_version}-{entry.tile.content_hash[:8]}"
    has_mask = entry.stage is Stage.MASK and (entry.answer_id or entry.draft_version)
    thumbnail = f"api/history/{entry.tile.id}/thumbnail?v={version}" if has_mask else image_url(entry.tile)
    return {
        **tile_json(entry.tile),
        "stage": entry.stage,
        "kind": entry.kind,
        "positive": entry.positive,
        "has_draft": entry.draft_version is not None,
        "thumbnail": thumbnail,
    }


def rival_json(rival: Rival) -> dict[str, Any]:
    return {
        "kind": rival.kind,
        "based_on": _seen_json(rival.seen),
        "version": rival.draft_version,
        "runs": None if rival.mask is None else to_runs(rival.mask),
        "positive": rival.positive,
    }


def task_json(project: OpenProject, task: Task) -> dict[str, Any]:
    common = {
        **tile_json(task.tile),
        "stage": task.stage,
        "ticket": task.ticket,
        "based_on": _seen_json(task.based_on),
        "positive": task.positive,
        "flagged": task.flagged,
        "practice": None if task.practice is None else to_runs(task.practice),
        **surroundings_json(task.tile, task.around),
    }
    if task.stage is Stage.VOTE:
        return common

    blank, answer = paintable(project, task)
    return {
        **common,
        "blank": to_runs(blank),
        "click_grid": click_grid_url(task.tile),
        "answer": None if answer is None else to_runs(answer),
        "prelabel": task.prelabel and {"id": task.prelabel[0], "runs": to_runs(task.prelabel[1])},
        "why_blank": task.why_blank and WHY_BLANK[task.why_blank],
        "draft": _draft_json(task),
        "draft_version": task.draft.version if task.draft else 0,
        "comment": task.comment,
    }
