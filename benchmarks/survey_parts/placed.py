"""Imagery as a map's blocks, with known classes and a known error in its georeferencing. No model is run."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import rasterio
from rasterio.warp import Resampling, reproject, transform_bounds

from consensus.classes import NO_DATA, Mask
from debrislab.maps.raster.blocks import BlockGrid, FinishedBlocks, preview_of
from imagery.images import Picture

BLOCK_METERS, BLOCK_PIXELS = 350, 896
JOPLIN_EPSG = 32615


def placed(
    folder: Path,
    files: Sequence[Path],
    epsg: int,
    off: Sequence[float] = (0, 0),
    classes: Mask | None = None,
) -> FinishedBlocks:
    """`off` is in metres east and north. `classes` are a lone file's; without them there is no debris."""
    grid = BlockGrid(epsg, BLOCK_METERS / BLOCK_PIXELS, BLOCK_PIXELS)
    blocks, step = FinishedBlocks(folder, grid), grid.meters_per_pixel
    sources, corners = [], []
    for path in files:
        with rasterio.open(path) as file:
            known = np.zeros(file.shape, np.uint8) if classes is None else classes
            sources.append((file.read([1, 2, 3]), np.where(file.dataset_mask(), known, NO_DATA), file.meta))
            corners.append(transform_bounds(file.crs, grid.crs, *file.bounds))
    places = (np.reshape(corners, (-1, 2)) + off) // BLOCK_METERS
    for block in product(*(range(int(one.min()), int(one.max()) + 1) for one in places.T)):
        west, _, _, north = grid.bounds(block)
        to = {"dst_transform": rasterio.Affine(step, 0, west - off[0], 0, -step, north - off[1])}
        pixels = np.zeros((3, BLOCK_PIXELS, BLOCK_PIXELS), np.uint8)
        mapped = np.full(pixels.shape[1:], NO_DATA, np.uint8)
        for bands, known, meta in sources:
            how = {"src_transform": meta["transform"], "src_crs": meta["crs"], "dst_crs": grid.crs, **to}
            reproject(bands, pixels, resampling=Resampling.bilinear, init_dest_nodata=False, **how)
            reproject(known, mapped, src_nodata=NO_DATA, dst_nodata=NO_DATA, init_dest_nodata=False, **how)
        blocks.put(block, mapped, preview_of(Picture(np.moveaxis(pixels, 0, 2), mapped != NO_DATA)))
    return blocks
