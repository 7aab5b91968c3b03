"""A project with a georeferenced event and a tiny model, ready to be mapped."""

from db.models import catalogue
from db.schema.tables import Model
from db.schema.vocabulary import JobKind
from debrislab.maps.events.results import EventMap
from tests.imagery.rasters import FIRST_CELL, north_up, texture, write_raster
from tests.jobs import add_job, run_job
from tests.projects import add_imagery, make_project, tiles_of
from tests.tiny_models import save_tiny_dinov2
from tests.training.scenes import easy_tiles, write_tiles
from training.fitting.train import train_model
from training.settings import TrainingSettings

TILE_PIXELS = 40


def tiny_model(folder, tile_meters):
    settings = TrainingSettings(
        backbone=str(save_tiny_dinov2(folder / "weights")), steps=2, validations=1, input_size=48
    )
    train_model(
        write_tiles(folder / "data", easy_tiles(), tile_meters=tile_meters), folder / "model", settings
    )
    return folder / "model"


def add_model(project, folder):
    """It is not current, so that nothing starts to pre-label."""
    names = dict.fromkeys(("dataset_folder", "dataset_hash", "backbone", "verdict"), "")
    with project.store.write() as session:
        catalogue.add_model(session, Model(round_id=1, folder=project.stored_path(folder), **names))


def project_with_flights(folder, event="storm", **settings):
    """Two files side by side, each of 3 x 3 tiles."""
    project = make_project(folder, tiles=0, annotators=1, **settings)
    for place, name in enumerate(("west.tif", "east.tif")):
        pixels = texture(3 * TILE_PIXELS, 3 * TILE_PIXELS, seed=place)
        write_raster(folder / "imagery" / name, pixels, north_up(50 / TILE_PIXELS, east=150 * place))
    add_imagery(project, folder / "imagery", event)
    return project


def tile_in(project, across, down, flight_id=1):
    place = flight_id, FIRST_CELL[0] + across, FIRST_CELL[1] - down
    return next(
        tile for tile in tiles_of(project) if (tile.flight_id, tile.cell_column, tile.cell_row) == place
    )


def map_event(project, **arguments):
    arguments = {"flight_id": 1, "model_id": 1} | arguments
    run_job(project, add_job(project, JobKind.MAP, arguments))
    return EventMap(project, arguments["flight_id"], arguments["model_id"])
