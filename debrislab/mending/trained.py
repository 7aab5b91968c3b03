"""Which tiles the project's models have learnt from, or were tuned on."""

from collections import defaultdict
from collections.abc import Sequence

from db.models.catalogue import next_number
from db.schema.vocabulary import Split
from db.tiles.splits import PlacedTile
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_models
from debrislab.rounds.model_files import names_in, names_learnt
from debrislab.rounds.training_run import TrainingRun
from debrislab.rounds.unneeded_files import map_folders


def models_by_tile(project: OpenProject, tiles: Sequence[PlacedTile]) -> dict[int, list[int]]:
    """By tile id, for those that are in a training set. A stopped retrain stands for the next model.

    A live model is simply fitted again without them, unless a map will keep it.
    """
    lasting = (model for model in project_models(project) if not model.live or map_folders(project, model.id))
    learnt = {model.id: names_learnt(project.folder, model) for model in lasting}
    if (run := TrainingRun(project)).can_resume:
        with project.store.read() as session:
            learnt[next_number(session)] = names_in(run.dataset)
    found = defaultdict(list)
    for model_id, names in sorted(learnt.items()):
        for tile in tiles:
            # A set that can't be read may hold any tile that people opened.
            if tile.split is not Split.TEST and (tile.opened if names is None else tile.name in names):
                found[tile.id].append(model_id)
    return dict(found)
