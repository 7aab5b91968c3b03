"""Choosing among the layers of some files, and reading them."""

import json
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np
import shapely

from consensus.errors import DebrislabError
from imagery.layers.formats import FORMATS
from imagery.layers.placing import Shapes, in_degrees, of_dimension
from imagery.layers.records import LayerKind, Listed

SUFFIXES = tuple(FORMATS)
ACCEPTED = (
    "Give a GeoJSON, GeoPackage, KML or KMZ file, a Shapefile (.shp, or its files in a .zip), or a File "
    "Geodatabase (.gdb, or that folder in a .zip)."
)
MAX_LAYERS = 12
_UNREADABLE = (OSError, RuntimeError, TypeError, ValueError, EOFError, LookupError)


@dataclass(frozen=True)
class LayerFile:
    path: Path
    chosen: tuple[str, ...] = ()
    """Its layers that were chosen earlier."""


@dataclass(frozen=True)
class VectorLayer:
    path: Path
    name: str
    shapes: Shapes
    """Valid, in degrees; past 180 for one astride that meridian. Empty for a feature of another kind."""
    columns: list[str]
    packed_attributes: list[str]

    @property
    def file_name(self) -> str:
        return self.path.name

    @property
    def title(self) -> str:
        """Its file's name, and its own if that is another."""
        return self.file_name if self.name == self.path.stem else f"{self.name} in {self.file_name}"

    def attributes(self, index: int) -> dict[str, Any]:
        attributes: dict[str, Any] = json.loads(self.packed_attributes[index])
        return attributes


def read_layers(files: Sequence[LayerFile], kind: LayerKind, wanted: Sequence[str] = ()) -> list[VectorLayer]:
    """Of each file: the `wanted` layers that it has, else those chosen earlier, else its one of this kind."""
    with ExitStack() as stack:
        # GDAL's remarks on open rings and the like concern what is repaired here anyway.
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        listed = {file: _listed(file.path, kind, stack) for file in files}
        every = [layer for layers in listed.values() for layer in layers]
        for name in wanted:
            if files and not _named(every, [name]):
                label = " or ".join(file.path.name for file in files)
                raise _choose(f"There is no layer '{name}' in {label}", _usable(every, kind), kind)
        chosen = [(file, one) for file in listed for one in _chosen(file, listed[file], kind, wanted)]
        require_few_layers(len(chosen), kind)
        return [_read(file.path, layer, kind) for file, layer in chosen]


def require_few_layers(count: int, kind: LayerKind) -> None:
    if count > MAX_LAYERS:
        raise DebrislabError(f"A map takes at most {MAX_LAYERS} layers of {kind.noun}. Leave some out.")


@contextmanager
def _explained(path: Path, kind: LayerKind) -> Iterator[None]:
    try:
        yield
    except (*_UNREADABLE, ExpatError, zipfile.BadZipFile, zlib.error) as error:
        # That message of GDAL's names our copy, and gives advice that does not apply.
        cause = "it is damaged" if "not recognized as" in str(error) else error
        raise DebrislabError(f"{path.name} can't be read ({cause}). Export the {kind.noun} again.") from error


def _listed(path: Path, kind: LayerKind, stack: ExitStack) -> list[Listed]:
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise DebrislabError(f"{path.name} is not a {kind.noun} file. {ACCEPTED}")
    if not (path.is_dir() if suffix == ".gdb" else path.is_file()):
        what = "folder" if suffix == ".gdb" else "file"
        raise DebrislabError(f"{path} does not exist or is not a {what}. Check the path.")
    with _explained(path, kind):
        layers = list(FORMATS[suffix](path, stack))
    if not layers:
        raise DebrislabError(f"{path.name} holds no layer of shapes. {ACCEPTED}")
    return layers


def _named(layers: Sequence[Listed], names: Sequence[str]) -> list[Listed]:
    keys = dict.fromkeys(name.casefold() for name in names)
    return [layer for key in keys for layer in layers if layer.name.casefold() == key]


def _usable(layers: Sequence[Listed], kind: LayerKind) -> Sequence[Listed]:
    return [layer for layer in layers if layer.dimension in (None, kind.dimension)] or layers[:1]


def _chosen(
    file: LayerFile, layers: Sequence[Listed], kind: LayerKind, wanted: Sequence[str]
) -> list[Listed]:
    if named := _named(layers, wanted) or _named(layers, file.chosen):
        return named
    if len(usable := _usable(layers, kind)) > 1:
        raise _choose(f"{file.path.name} has several layers of {kind.shapes}", usable, kind)
    return list(usable)


def _choose(fault: str, layers: Sequence[Listed], kind: LayerKind) -> DebrislabError:
    return DebrislabError(f"{fault}. {kind.how_to_choose} {', '.join(layer.name for layer in layers[:50])}.")


def _read(path: Path, layer: Listed, kind: LayerKind) -> VectorLayer:
    with _explained(path, kind):
        features = layer.read()
    shapes = of_dimension(np.array(features.shapes, object), kind.dimension)
    if shapely.is_empty(shapes).all():
        raise DebrislabError(f"{path.name} holds no {kind.shapes}. {kind.if_other_shapes}")
    shapes = in_degrees(shapes, features.crs, path.name)
    return VectorLayer(path, layer.name, shapes, list(features.columns), features.attributes)
