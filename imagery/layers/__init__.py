"""A user's vector layers, such as parcels or streets. A file can lead to no other file or address."""

from imagery.layers.formats import SHAPEFILE_PARTS
from imagery.layers.reading import ACCEPTED, SUFFIXES, LayerFile, VectorLayer, read_layers
from imagery.layers.records import LayerKind

__all__ = ["ACCEPTED", "SHAPEFILE_PARTS", "SUFFIXES", "LayerFile", "LayerKind", "VectorLayer", "read_layers"]
