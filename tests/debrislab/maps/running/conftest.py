import numpy as np
import pytest

from tests.imagery.rasters import north_up, write_raster
from tests.tiny_models import TINY_STEPS, save_tiny_dinov2
from tests.training.scenes import easy_tile, easy_tiles, write_tiles
from training.fitting.train import train_model
from training.settings import TrainingSettings


@pytest.fixture(scope="package")
def model(tmp_path_factory):
    """Trained on 48 m tiles of 48 px, whose classes differ in colour."""
    folder = tmp_path_factory.mktemp("mapping")
    weights = save_tiny_dinov2(folder / "weights")
    settings = TrainingSettings(backbone=str(weights), steps=TINY_STEPS, validations=1, input_size=48)
    train_model(write_tiles(folder / "dataset", easy_tiles(), tile_meters=48), folder / "model", settings)
    return folder / "model"


def write_flight(path, height, width, east=0):
    """A GeoTIFF of tiles like the model's, with 1 m pixels. Returns its true classes."""
    tiles = [easy_tile(seed) for seed in range(height * width)]
    pixels, truth = (
        np.vstack([np.hstack(rasters[row * width : (row + 1) * width]) for row in range(height)])
        for rasters in zip(*tiles, strict=True)
    )
    write_raster(path, np.moveaxis(pixels, 2, 0), north_up(east=east))
    return truth
