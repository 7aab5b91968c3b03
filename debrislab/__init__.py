"""Label storm debris in aerial imagery as a team, train a model on the result, and map a region with it.

    project = debrislab.Project.create("ian", backbone="dinov2")
    project.ingest("flight/", event="Ian")

The names below are the public ones (docs/python.md). Importing them loads neither torch nor Streamlit.
"""

import logging
import warnings
from importlib.metadata import version

from debrislab.shadowing import require_own_packages

require_own_packages()
with warnings.catch_warnings(action="ignore"):
    import tqdm.auto  # noqa: F401 (The hub's client imports it, and it asks notebooks for widgets.)

from consensus.errors import DebrislabError, Incomplete
from debrislab.api.maps import MapResult, make_map
from debrislab.api.masks import merge_masks
from debrislab.api.models import Model, load_model, train
from debrislab.api.project import Project, back_up, check
from imagery.ingest import SeveralMoments

__all__ = [
    "DebrislabError",
    "Incomplete",
    "MapResult",
    "Model",
    "Project",
    "SeveralMoments",
    "back_up",
    "check",
    "load_model",
    "make_map",
    "merge_masks",
    "train",
]
__version__ = version("debrislab")

logging.getLogger(__name__).addHandler(logging.NullHandler())
