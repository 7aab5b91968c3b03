"""An event's zones: the files that a lead gave it, and the least area for a hit."""

from pathlib import Path

from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Mapped
from debrislab.jobs.requests import MapEvent
from debrislab.maps.events.layers import LayerShelf, layers_folder
from debrislab.maps.products.zones import HIT_AREA_M2, ZONES, ZoneChoice, check_hit_area
from debrislab.project.opening import OpenProject
from imagery.files.atomic import write_whole


def zone_shelf(project: OpenProject, event_id: int) -> LayerShelf:
    return LayerShelf(project, event_id, ZONES)


def stored_zones(project: OpenProject, event_id: int) -> ZoneChoice:
    path = _hit_area_file(project, event_id)
    hit_area_m2 = float(path.read_text()) if path.exists() else HIT_AREA_M2
    return ZoneChoice(zone_shelf(project, event_id).files(), hit_area_m2=hit_area_m2)


def take_zones(context: JobContext, request: MapEvent, event_id: int) -> None:
    """Makes the changes that the request asks for."""
    project = context.project
    if request.hit_area is not None:
        check_hit_area(request.hit_area)
    context.progress("Reading the zones", 0, 0)
    zone_shelf(project, event_id).update(request.new_zones, request.zones_layers, request.drop_zones)
    if request.hit_area not in (None, stored_zones(project, event_id).hit_area_m2):
        write_whole(_hit_area_file(project, event_id), str(request.hit_area).encode())
    if request.new_zones:
        with context.recording(Mapped) as facts:
            facts.took_zones = True


def _hit_area_file(project: OpenProject, event_id: int) -> Path:
    return layers_folder(project, event_id) / "hit_area_m2.txt"
