"""What every format's reader gives, and the limits that it keeps."""

import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import shapely

from consensus.errors import DebrislabError

File = Path | zipfile.Path

MAX_BYTES = 500_000_000
"""Of one layer's files, unzipped."""
MAX_FEATURES = 1_000_000


@dataclass(frozen=True)
class LayerKind:
    """What a layer is wanted for, and how messages speak of it."""

    noun: str
    """In the plural: "zones"."""
    dimension: int
    """2 for polygons, 1 for lines."""
    how_to_choose: str
    """Comes before the names of a file's layers."""
    if_other_shapes: str
    """The remedy for a layer that holds only shapes of another dimension."""

    @property
    def shapes(self) -> str:
        return ("points", "lines", "polygons")[self.dimension]


@dataclass
class Features:
    crs: str | None = None
    shapes: list[shapely.Geometry | None] = field(default_factory=list)
    columns: dict[str, None] = field(default_factory=dict)
    """The attributes' names, in their order."""
    attributes: list[str] = field(default_factory=list)
    """A JSON object for each shape, which takes a fraction of a dict's memory."""

    def packed(self, attributes: dict[str, Any]) -> str:
        """As an item of `attributes`. Their names join `columns`."""
        self.columns |= dict.fromkeys(attributes)
        return json.dumps(attributes, default=_as_text)


class Listed(NamedTuple):
    """A layer that has not been read yet."""

    name: str
    read: Callable[[], Features]
    dimension: int | None = None
    """Of its shapes, if the file declares it."""


def _as_text(value: object) -> str:
    return "" if isinstance(value, bytes) else str(value)


def size_of(file: File) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size


def require_few_bytes(size: int, label: str) -> None:
    _require_small(size, label, MAX_BYTES, "bytes")


def require_few_features(count: int, label: str) -> None:
    _require_small(count, label, MAX_FEATURES, "features")


def _require_small(size: int, label: str, limit: int, unit: str) -> None:
    if size > limit:
        raise DebrislabError(f"{label} holds over {limit:,} {unit}. Clip it to the storm's area first.")
