"""How a file's bands become 8-bit RGB."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader
from rasterio.windows import Window

from consensus.classes import Flags

Planes = NDArray[np.uint8]
"""(3, height, width): red, green and blue."""
_Part = tuple[Window | None, tuple[int, int] | None]
"""A window to read, and the shape to sample it down to."""

STRETCH_PERCENTILES = (0.5, 99.5)
STRETCHED_LEVELS = (4, 251)
"""Short of black and white, so that a clipped shadow or roof is never taken for a collar."""
SAMPLE_SIDE = 512
SAMPLE_PATCHES = 6
"""Along each side of a file that has no overviews."""


@dataclass(frozen=True)
class Bands:
    colours: tuple[int, ...]
    """Band numbers: red, green and blue, or one of grey or palette indices."""
    alpha: int | None
    nodata: float | None
    stretch: tuple[float, float] | None
    """The values shown darkest and brightest; None for 8-bit files, which are left as they are."""


def choose_bands(dataset: DatasetReader, colours: tuple[int, ...], nodata: float | None) -> Bands:
    kinds = list(dataset.colorinterp)
    alpha = kinds.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in kinds else None
    if alpha and (alpha in colours or not _holds_transparency(dataset, alpha)):
        alpha = None
    bands = Bands(colours, alpha, nodata, None)
    eight_bits = dataset.dtypes[0] == "uint8" and "NBITS" not in dataset.tags(1, ns="IMAGE_STRUCTURE")
    if eight_bits or kinds[0] == ColorInterp.palette:
        return bands
    return replace(bands, stretch=_find_stretch(dataset, bands))


def read_colours(
    dataset: DatasetReader, bands: Bands, window: Window | None = None, shape: tuple[int, int] | None = None
) -> tuple[Planes, Flags]:
    """The colours in `window`, sampled down to `shape`, and which pixels the file flags as data."""
    values, valid = _read_values(dataset, bands, window, shape)
    if dataset.colorinterp[0] == ColorInterp.palette:
        entries = dataset.colormap(1)
        table = np.array([entries[index] for index in range(len(entries))], np.uint8)
        rgba = table.T.take(values[0], axis=1, mode="clip")
        return rgba[:3], valid & (rgba[3] > 0)
    if bands.stretch:
        levels = np.zeros(values.shape, np.uint8)
        for level, plane in zip(levels, values, strict=True):
            level[valid] = np.interp(plane[valid], bands.stretch, STRETCHED_LEVELS).round()
        levels[:, ~values.any(axis=0)] = 0
        levels[:, _is_white(values)] = 255
        values = levels
    return np.broadcast_to(values, (3, *valid.shape)), valid


def _read_values(
    dataset: DatasetReader, bands: Bands, window: Window | None, shape: tuple[int, int] | None
) -> tuple[NDArray[Any], Flags]:
    values = dataset.read(bands.colours, window=window, out_shape=shape)
    valid = np.ones(values.shape[1:], bool)
    if values.dtype.kind == "f":
        valid &= np.isfinite(values).all(axis=0)
    if bands.nodata is not None:
        # One band alone at the no-data value is a saturated colour, not a gap.
        valid &= (values != bands.nodata).any(axis=0)
    if bands.alpha:
        valid &= dataset.read(bands.alpha, window=window, out_shape=shape) > 0
    flags = dataset.mask_flag_enums[0]
    if MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags:
        valid &= dataset.read_masks(1, window=window, out_shape=shape) > 0
    return values, valid


def _is_white(values: NDArray[Any]) -> Flags:
    """As bright as the type allows."""
    limits = np.finfo(values.dtype) if values.dtype.kind == "f" else np.iinfo(values.dtype)
    white: Flags = (values == limits.max).all(axis=0)
    return white


def _samples(dataset: DatasetReader) -> Iterator[_Part]:
    """Parts that stand for the whole file, at the cost of a small part of it."""
    if dataset.overviews(1) or max(dataset.shape) <= SAMPLE_PATCHES * SAMPLE_SIDE:
        yield None, (min(dataset.height, SAMPLE_SIDE), min(dataset.width, SAMPLE_SIDE))
        return
    side = min(SAMPLE_SIDE // SAMPLE_PATCHES, *dataset.shape)
    shares = (np.arange(SAMPLE_PATCHES) + 0.5) / SAMPLE_PATCHES
    tops, lefts = ((shares * (length - side)).astype(int) for length in dataset.shape)
    yield from ((Window(left, top, side, side), None) for top in tops for left in lefts)


def _holds_transparency(dataset: DatasetReader, band: int) -> bool:
    """GDAL calls any fourth band alpha. Real alpha is mostly at its ends; near-infrared lies between."""
    sample = np.array([dataset.read(band, window=part, out_shape=shape) for part, shape in _samples(dataset)])
    shown = sample[sample > 0]
    return bool(shown.size == 0 or (shown == shown.max()).mean() > 0.5)


def _find_stretch(dataset: DatasetReader, bands: Bands) -> tuple[float, float]:
    """One range for the whole file and all three colours, so that tiles match and hues stay."""
    sample = _ground_values(dataset, bands, _samples(dataset))
    if not sample.size:  # A thin strip of ground can pass between the patches.
        shape = (min(dataset.height, 4 * SAMPLE_SIDE), min(dataset.width, 4 * SAMPLE_SIDE))
        sample = _ground_values(dataset, bands, [(None, shape)])
    darkest, brightest = map(float, np.percentile(sample, STRETCH_PERCENTILES) if sample.size else (0, 1))
    return (darkest, brightest) if darkest < brightest else (brightest - 1, brightest)


def _ground_values(dataset: DatasetReader, bands: Bands, parts: Iterable[_Part]) -> NDArray[Any]:
    """Without those that may be collar."""
    read = (_read_values(dataset, bands, window, shape) for window, shape in parts)
    return np.hstack([values[:, valid & values.any(axis=0) & ~_is_white(values)] for values, valid in read])
