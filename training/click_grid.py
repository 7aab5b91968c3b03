"""What the editor's smart click knows of a tile. It comes from the picture alone, and from no label."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage.segmentation import slic

from imagery.images import Picture

PATCHES = 1000
DIMENSIONS = 24
WORKING_SIDE = 512
"""A larger tile is cut at this size, which takes a quarter of the time."""
COMPACTNESS = 8
BLUR = 0.1
"""Of a patch's side. Without it, a pile's texture shatters the patches, and SLIC joins all the shards."""
REACH_CELLS = 0.7
UNLIKE_COLOUR = 30
"""In grey levels: a cell that differs so much from a patch counts half for it."""

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class ClickGrid:
    labels: NDArray[np.int32]
    """Each pixel's patch, from 0 up. The patches are small and follow the picture's edges."""
    features: NDArray[np.int8]
    """(patches, DIMENSIONS). Patches of similar ground point the same way."""


def click_grid(picture: Picture, features: Floats) -> ClickGrid:
    """`features` are the frozen encoder's: (blocks, tokens, width), with the class token first."""
    side = math.isqrt(features.shape[1])
    pixels = Image.fromarray(picture.pixels * picture.valid[..., None])
    shown = _in_cells(Image.fromarray(picture.valid.astype(np.float32)), side)
    cells = _reduced(features[:, 1:], shown)
    labels, weights = _patches(pixels, side)
    return ClickGrid(labels, np.round(127 * _unit((weights * shown) @ cells)).astype(np.int8))


def _reduced(tokens: Floats, shown: Floats) -> Floats:
    """Each cell in the directions in which this tile's imagery varies most."""
    # A few tokens of huge norm would decide all.
    cells = np.concatenate(_unit(tokens - tokens.mean(-1, keepdims=True)), -1)
    cells = (cells - shown @ cells / max(shown.sum(), 1e-6)) * shown[:, None]
    variances, directions = np.linalg.eigh(cells @ cells.T)
    return _unit((directions * np.sqrt(variances.clip(0)))[:, -DIMENSIONS:])


def _patches(pixels: Image.Image, side: int) -> tuple[NDArray[np.int32], Floats]:
    """The labels, and how much each cell says of each patch: near ones of its colour say most."""
    small = pixels.copy()
    small.thumbnail((WORKING_SIDE, WORKING_SIDE), Image.Resampling.BOX, reducing_gap=None)
    colours = np.asarray(small)
    blur = max(0.5, BLUR * math.sqrt(small.width * small.height / PATCHES))
    found = slic(colours, PATCHES, COMPACTNESS, sigma=blur, min_size_factor=0.25, start_label=0).astype(
        np.int32
    )
    sizes = np.bincount(found.ravel())

    def means(rasters: NDArray[np.number]) -> Floats:
        sums = [np.bincount(found.ravel(), raster.ravel()) for raster in rasters]
        return np.asarray(sums / sizes, np.float32).T[:, None]

    places = (means(np.indices(found.shape)) + 0.5) * side / np.array(found.shape)
    distances = ((places - np.indices((side, side)).reshape(2, -1).T - 0.5) ** 2).sum(-1)
    unlikeness = ((means(colours.transpose(2, 0, 1)) - _in_cells(pixels, side)) ** 2).mean(-1)
    weights = np.exp(-distances / (2 * REACH_CELLS**2)) / (1 + unlikeness / UNLIKE_COLOUR**2)
    return np.asarray(Image.fromarray(found).resize(pixels.size, Image.Resampling.NEAREST)), weights


def _in_cells(image: Image.Image, side: int) -> Floats:
    cells = np.asarray(image.resize((side, side), Image.Resampling.BOX), np.float32)
    return cells.reshape(side * side, *cells.shape[2:])


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))
