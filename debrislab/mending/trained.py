"""Which tiles the project's models have learnt from, or were tuned on."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from consensus.errors import DebrislabError
from db.schema.vocabulary import Split
from db.tiles.splits import PlacedTile
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_models
from debrislab.rounds.model_files import training_set_folder
from debrislab.rounds.training_run import TrainingRun
from imagery.dataset.layout import TABLE
from imagery.dataset.table import read_table


def models_by_tile(project: OpenProject, tiles: Sequence[PlacedTile]) -> dict[int, list[int]]:
    """By tile id, for those that are in a training set. A stopped retrain stands for the next model."""
    models = project_models(project)
    sets: dict[int, Path | None] = {
        model.id: training_set_folder(project.folder, model) for model in models if not model.imported
    }
    if (run := TrainingRun(project)).can_resume:
        numbered = [*models, *project_models(project, deleted=True)]
        sets[max((model.id for model in numbered), default=0) + 1] = run.dataset
    found = defaultdict(list)
    for model_id, folder in sorted(sets.items()):
        names = _names_in(folder)
        for tile in tiles:
            if tile.split is not Split.TEST and (tile.opened if names is None else tile.name in names):
                found[tile.id].append(model_id)
    return dict(found)


def _names_in(folder: Path | None) -> set[str] | None:
    """None if the set was moved away or is damaged: it may then hold any tile that people opened."""
    try:
        return {row.name for row in read_table(folder / TABLE) if row.split != Split.TEST} if folder else None
    except (DebrislabError, OSError):
        return None
