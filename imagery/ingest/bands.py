"""How a file's bands become 8-bit RGB."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader
from rasterio.windows import Window

from consensus.classes import Flags

Planes = NDArray[np.uint8]
"""(3, height, width): red, green and blue."""

STRETCH_PERCENTILES = (0.5, 99.5)
STRETCH_SAMPLE_SIDE = 1024
DARKEST_STRETCHED = 4
"""Above the black of a collar, so that a clipped shadow is never taken for one."""


@dataclass(frozen=True)
class Bands:
    colours: tuple[int, ...]
    """Band numbers: red, green and blue, or one of grey or palette indices."""
    alpha: int | None
    nodata: float | None
    stretch: tuple[float, float] | None
    """The values shown darkest and brightest; None for 8-bit files, which are left as they are."""


def choose_bands(dataset: DatasetReader, nodata: float | None) -> Bands:
    kinds = list(dataset.colorinterp)
    rgb = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
    if all(kind in kinds for kind in rgb):
        colours = tuple(kinds.index(kind) + 1 for kind in rgb)
    else:
        colours = (1, 2, 3) if len(kinds) >= 3 else (1,)
    alpha = kinds.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in kinds else None
    if alpha and not _holds_transparency(dataset, alpha):
        alpha = None
    # NaN is never data, and JSON cannot hold it.
    bands = Bands(colours, alpha, nodata if nodata is not None and np.isfinite(nodata) else None, None)
    eight_bits = dataset.dtypes[0] == "uint8" and "NBITS" not in dataset.tags(1, ns="IMAGE_STRUCTURE")
    if eight_bits or kinds[0] == ColorInterp.palette:
        return bands
    return Bands(colours, alpha, bands.nodata, _find_stretch(dataset, bands))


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
        darkest, brightest = bands.stretch
        shares = ((values.astype(np.float32) - darkest) / (brightest - darkest)).clip(0, 1)
        levels = np.rint(DARKEST_STRETCHED + shares * (255 - DARKEST_STRETCHED))
        values = np.where(valid & (values != 0), levels, 0).astype(np.uint8)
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


def _holds_transparency(dataset: DatasetReader, band: int) -> bool:
    """GDAL calls any fourth band alpha. Real alpha is mostly at its ends; near-infrared lies between."""
    side = min(64, *dataset.shape)
    tops, lefts = (np.linspace(0, length - side, 5, dtype=int) for length in dataset.shape)
    sample = np.array([dataset.read(band, window=Window(x, y, side, side)) for y in tops for x in lefts])
    shown = sample[sample > 0]
    return bool(shown.size == 0 or (shown == shown.max()).mean() > 0.5)


def _find_stretch(dataset: DatasetReader, bands: Bands) -> tuple[float, float]:
    """One range for the whole file and all three colours, so that tiles match and hues stay."""
    shape = (min(dataset.height, STRETCH_SAMPLE_SIDE), min(dataset.width, STRETCH_SAMPLE_SIDE))
    values, valid = _read_values(dataset, bands, None, shape)
    sample = values[:, valid & values.any(axis=0)]
    darkest, brightest = np.percentile(sample, STRETCH_PERCENTILES) if sample.size else (0, 1)
    return (float(darkest), float(brightest)) if darkest < brightest else (brightest - 1.0, float(brightest))
