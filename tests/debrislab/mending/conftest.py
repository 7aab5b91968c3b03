import pytest

from debrislab import Project
from tests.imagery.rasters import north_up, texture, write_raster
from tests.projects import make_project

METERS = 2.5
CELL = 20
"""Pixels a side."""


@pytest.fixture
def project(tmp_path):
    make_project(tmp_path / "project", tiles=0, annotators=1).store.close()
    with Project(tmp_path / "project") as project:
        yield project


@pytest.fixture
def area(tmp_path):
    """Writes a file of so many cells, so many cells east and south of the first."""

    def area(name, columns, rows, east=0, south=0, seed=0, meters=METERS, **options):
        pixels = texture(round(rows * 50 / meters), round(columns * 50 / meters), seed)
        return write_raster(
            tmp_path / f"{name}.tif", pixels, north_up(meters, east * 50, south * 50), **options
        )

    return area
