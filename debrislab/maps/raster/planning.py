"""What a map covers, at what resolution, and in which blocks."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import shapely

from consensus.errors import DebrislabError
from debrislab.maps.raster.blocks import Block, in_reading_order
from debrislab.maps.raster.windows import Layout, layout_for
from imagery.files.crs import LONLAT
from imagery.ingest import Bbox, Grid, Source, check_fits, grid_for, tile_pixels

WINDOW_REACH = 2
"""In cells. Windows at the edge of an area also see the imagery around it, no farther away than this."""


@dataclass(frozen=True)
class Coverage:
    """The imagery of a map, and how it is cut."""

    layout: Layout
    sources: tuple[Source, ...]
    area: shapely.Geometry | None = None
    """In cells. Only the ground within it is mapped."""

    def area_near(self, outline: shapely.Geometry) -> shapely.Geometry | None:
        """As much of the area as matters to windows on `outline`: the whole may span a continent."""
        reach = shapely.box(*outline.buffer(WINDOW_REACH).bounds)
        return None if self.area is None else self.area & reach


@dataclass(frozen=True)
class PlannedBlock:
    tiles: int
    """About how much of it has imagery, and so how much work it is."""
    imagery: str
    """Changes when the files under its frame do, or their order of priority."""


def coverage_of(
    sources: Sequence[Source],
    tile_meters: float,
    problems: list[str],
    *,
    most_tile_pixels: int,
    bbox: Bbox | None = None,
    epsg: int | None = None,
) -> Coverage | None:
    """None if no source can be mapped. Each that can't is named in `problems`."""
    problems += [
        f"{source.path} is a plain image, with no place on the ground, so it can't be mapped. "
        "Georeference it (a GeoTIFF, or a world file with --crs), or make an orthomosaic of the photos first."
        for source in sources
        if not source.georeferenced
    ]
    placed = [source for source in sources if source.georeferenced]
    if not placed:
        return None
    grid = Grid(epsg, tile_meters) if epsg else grid_for(_middle(placed), tile_meters)
    fitting = tuple(_fitting(placed, grid, problems))
    if not fitting:
        return None
    finest = min(source.on_ground()[1] for source in fitting)
    layout = layout_for(grid, min(most_tile_pixels, tile_pixels(tile_meters, finest)))
    return Coverage(layout, fitting, grid.area(bbox) if bbox else None)


def plan_blocks(coverage: Coverage) -> dict[Block, PlannedBlock]:
    """The blocks whose frames may hold ground to map, in reading order."""
    layout = coverage.layout
    under: dict[Block, list[tuple[Source, shapely.Geometry]]] = defaultdict(list)
    for source in sorted(coverage.sources, key=lambda source: source.priority):
        footprint = layout.tiles.footprint(source)
        area = coverage.area_near(footprint)
        seen = footprint if area is None else footprint & area.buffer(WINDOW_REACH)
        for block in _blocks_touching(layout, seen):
            under[block].append((source, seen))
    plan = {}
    for block in in_reading_order(under):
        sources, outlines = zip(*under[block], strict=True)
        frame = shapely.box(*layout.frame_bounds(block))
        ground = shapely.union_all(shapely.intersection(outlines, frame))
        area = coverage.area_near(frame)
        if cells := (ground if area is None else ground & area).area:
            tiles = math.ceil(cells * (layout.grid.block_pixels / layout.frame_pixels) ** 2 - 1e-6)
            plan[block] = PlannedBlock(max(1, tiles), _fingerprint(sources))
    return plan


def _middle(sources: Sequence[Source]) -> Source:
    """By longitude, so that neither the order of the files nor a stray one decides the UTM zone."""
    by_longitude = sorted(sources, key=lambda one: one.on_ground()[0].to_ground(one.centre, LONLAT).tolist())
    return by_longitude[len(sources) // 2]


def _fitting(sources: Sequence[Source], grid: Grid, problems: list[str]) -> Iterator[Source]:
    for source in sources:
        try:
            check_fits(source, grid)
        except DebrislabError as error:
            problems.append(str(error))
        else:
            # A Dask worker has another working folder.
            yield replace(source, path=source.path.absolute()) if isinstance(source.path, Path) else source


def _blocks_touching(layout: Layout, outline: shapely.Geometry) -> list[Block]:
    if outline.is_empty:
        return []
    west, south, east, north = (
        math.floor(cells * layout.window / layout.grid.block_pixels) for cells in outline.bounds
    )
    near = product(range(west - 1, east + 1), range(south, north + 2))
    return [block for block in near if outline.intersects(shapely.box(*layout.frame_bounds(block)))]


def _fingerprint(sources: Sequence[Source]) -> str:
    described = [(one.sha256 + (one.mask_sha256 or ""), one.placement, one.bands) for one in sources]
    return hashlib.sha256(repr(described).encode()).hexdigest()[:16]
