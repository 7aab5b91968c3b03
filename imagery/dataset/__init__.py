"""The dataset folder: what export writes and training reads (docs/dataset.md)."""

from imagery.dataset.reading import Dataset, DatasetTile, read_dataset
from imagery.dataset.writing import DatasetRecord, write_dataset

__all__ = [
    "Dataset",
    "DatasetRecord",
    "DatasetTile",
    "read_dataset",
    "write_dataset",
]
