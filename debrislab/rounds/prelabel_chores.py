"""When the worker has pre-labeling to do. The server asks, so nothing here loads torch."""

from consensus.errors import DebrislabError
from db.models.catalogue import current_model
from db.models.predictions import Unseen, any_lacks_prelabel
from debrislab.project.opening import OpenProject
from training.backbones.weights import needs_download
from training.model_card import read_card

REST = tuple(which for which in Unseen if which is not Unseen.QUEUED)


def queue_is_due(project: OpenProject) -> bool:
    with project.store.read() as session:
        return any_lacks_prelabel(session, Unseen.QUEUED)


def rest_is_due(project: OpenProject) -> bool:
    with project.store.read() as session:
        return any(any_lacks_prelabel(session, which) for which in REST)


def has_model_weights(project: OpenProject) -> bool:
    """Those that the current model was trained on, which need not be the project's backbone."""
    with project.store.read() as session:
        model = current_model(session)
    try:
        return model is not None and not needs_download(read_card(project.folder / model.folder).base_weights)
    except DebrislabError:
        return True  # The chore will say what is wrong with it.
