"""How far a project has come on the way to its first checked total. Nothing here grows with the tiles."""

from dataclasses import dataclass

from db.schema.vocabulary import Split, TileState
from debrislab.maps.events.results import newest_map
from debrislab.project.opening import OpenProject
from debrislab.project.status import Status, project_flights, project_models
from training.backbones.weights import weights_present


@dataclass(frozen=True)
class Milestones:
    has_imagery: bool
    has_weights: bool
    positives: int
    """Complete train tiles with debris."""
    has_prelabels: bool
    has_model: bool
    """One that is not live."""
    can_be_mapped: bool
    """Unless all of its imagery is plain images."""
    has_map: bool
    has_checked_map: bool


def project_milestones(project: OpenProject, status: Status) -> Milestones:
    flights, models = project_flights(project), project_models(project)
    maps = (newest_map(project, flight) for flight in flights)
    summaries = [summary for made in maps if made and (summary := made.summary())]
    return Milestones(
        has_imagery=bool(status.count()),
        has_weights=weights_present(project.settings.training.backbone),
        positives=status.count(state=TileState.COMPLETE, split=Split.TRAIN, positive=True),
        has_prelabels=any(model.live or model.is_current for model in models),
        has_model=any(not model.live for model in models),
        can_be_mapped=not flights or any(flight.event.epsg for flight in flights),
        has_map=bool(summaries),
        has_checked_map=any(summary["estimate"] for summary in summaries),
    )
