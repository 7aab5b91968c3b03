"""How long a thorough retrain on today's labels would take."""

from db.schema.vocabulary import Split, TileState
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_status
from training.fitting.pace import ExpectedTime, thorough_time


def expected_thorough_time(project: OpenProject) -> ExpectedTime:
    status = project_status(project)
    train, val = (status.count(state=TileState.COMPLETE, split=split) for split in (Split.TRAIN, Split.VAL))
    positives = status.count(state=TileState.COMPLETE, split=Split.TRAIN, positive=True)
    return thorough_time(project.settings.training, project.cache_folder, positives, train - positives, val)
