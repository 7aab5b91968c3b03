"""Building the sample project. None of this needs the internet."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from consensus.errors import DebrislabError
from db.people import accounts
from db.schema.tables import Event
from db.schema.vocabulary import Role
from debrislab.demo.team import simulate_team
from debrislab.ingest.ingesting import ingest
from debrislab.ingest.options import IngestOptions
from debrislab.maps.events.layers import LayerShelf, offer_layers
from debrislab.maps.products.zones import ZONES
from debrislab.maps.roads.lines import ROADS
from debrislab.project.opening import SETTINGS_FILE, OpenProject, create_project
from debrislab.project.status import project_flights
from imagery.files.atomic import whole_folder
from imagery.progress import Progress, silent
from imagery.scene import generate_scene
from imagery.scene.layers import blocks_geojson, streets_geojson

DEMO_LEAD = "Demo lead"
DEMO_EVENT = "Generated storm"
SCENE_FILE = Path("imagery", "generated-scene.tif")
BEFORE_FILE = Path("imagery", "generated-scene-before.tif")
BEFORE_METERS_PER_PIXEL = 0.3
FIRST_ROUND_TILES, LATER_ROUND_TILES = 42, 16
"""The scene has 120, and some are to stay in the pool."""


def open_demo(folder: Path, progress: Progress = silent) -> OpenProject:
    """Built on first use. After that it is opened as it is, with whatever was labelled in it."""
    if not (folder / SETTINGS_FILE).exists():
        with whole_folder(folder) as scratch:
            _build(scratch, progress)
    if not (folder / SCENE_FILE).exists():
        raise DebrislabError(
            f"{folder} is a project of your own. Use `debrislab serve`, or another --folder."
        )
    return OpenProject(folder)


def is_whole_demo(project: OpenProject) -> bool:
    """Not one that version 0.1.0 made, which has only tiles and labels."""
    return all((project.folder / file).exists() for file in (SCENE_FILE, BEFORE_FILE))


def demo_notes(project: OpenProject, event: Event) -> list[str]:
    """For a map, whose report can travel without the demo around it."""
    if event.name == DEMO_EVENT and (project.folder / SCENE_FILE).exists():
        return ["This scene is generated, and its labels are by simulated annotators, apart from your own."]
    return []


def _build(folder: Path, progress: Progress) -> None:
    project = create_project(
        folder, {"rounds": {"tiles": FIRST_ROUND_TILES}, "training": {"backbone": "dinov2"}}
    )
    try:
        progress("Generating a storm scene", 0, 0)
        with ThreadPoolExecutor() as beside:
            before = beside.submit(
                generate_scene, folder / BEFORE_FILE, meters_per_pixel=BEFORE_METERS_PER_PIXEL, before=True
            )
            scene = generate_scene(folder / SCENE_FILE)
        ingest(project, [scene.path], IngestOptions(DEMO_EVENT), progress)
        ingest(project, [before.result().path], IngestOptions(DEMO_EVENT, before=True), progress)
        (flight,) = project_flights(project)
        for kind, name, content in (
            (ZONES, "blocks.geojson", blocks_geojson(scene)),
            (ROADS, "streets.geojson", streets_geojson(scene)),
        ):
            LayerShelf(project, flight.event_id, kind).update(offer_layers(project, {name: content}))
        with project.store.write() as session:
            accounts.add_user(session, DEMO_LEAD, Role.LEAD)
        simulate_team(project, flight, scene, progress)
        project.change_settings({"rounds": {"tiles": LATER_ROUND_TILES}})
    finally:
        project.store.close()  # Windows can't rename a folder with open files.
