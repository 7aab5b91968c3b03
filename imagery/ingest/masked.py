"""A dataset with the mask of a `.msk` sidecar, which GDAL itself would open with any driver."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio.enums import MaskFlags
from rasterio.io import DatasetReader


class Masked:
    """Stands in for the dataset, as if it held the mask itself."""

    def __init__(self, dataset: DatasetReader, mask: DatasetReader) -> None:
        self._dataset, self._mask = dataset, mask
        self.mask_flag_enums = ([MaskFlags.per_dataset],) * dataset.count

    def __getattr__(self, name: str) -> Any:
        return getattr(self._dataset, name)

    def read_masks(self, band: int, **part: Any) -> NDArray[np.uint8]:
        # Where each band has a mask, a pixel is a gap only if all say so, as with a no-data value.
        valid = self._mask.read(**part).any(axis=0)
        if self._dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]:
            valid &= self._dataset.read_masks(band, **part) > 0
        levels: NDArray[np.uint8] = valid * np.uint8(255)
        return levels
