"""The polygons of one GeoJSON file. Their points wait on disk; only classes and bounds are in memory."""

import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from consensus.errors import DebrislabError
from imagery.files import geojson
from imagery.files.crs import LONLAT, known_crs
from imagery.label_formats.files import LabelFile
from imagery.label_formats.interface import Footprint, Reading
from imagery.label_formats.json_records import REST, read_records
from imagery.label_formats.legend import class_key
from imagery.label_formats.shapes import check_point_count
from imagery.label_formats.spool import Spool
from imagery.label_formats.wording import printable
from imagery.layers.placing import of_dimension

CLASS_FIELDS = ("class", "label", "density")
UNCLASSED = "(no class)"


@dataclass(frozen=True, slots=True)
class Entry:
    number: int
    """Of its feature in the file, from 1."""
    name: str
    event: str | None
    flight: str | None
    """As the feature names them, in lower case."""
    bounds: tuple[float, float, float, float]
    is_area: bool
    is_valid: bool


class Layer:
    def __init__(self, file: LabelFile, reading: Reading, spool: Spool) -> None:
        self.entries: list[Entry] = []
        self.crs = LONLAT
        self._spool, self._class_field = spool, reading.class_field
        self._real_names, self._count = reading.real_names, 0
        for where, part in read_records(file, ("features",)):
            for record in geojson.feature_records(part, "It") if where == REST else [part]:
                self._add(geojson.read_feature(record, "It"))
            if where == REST:
                self.crs = _crs_of(part)
        # Where no feature names an event or flight of the project, the property means something else.
        events = {event.casefold() for event in reading.events}
        self._names_events = any(entry.event in events for entry in self.entries)
        flights = {flight.casefold() for flight in reading.flights}
        self._names_flights = any(entry.flight in flights for entry in self.entries)
        extent = np.array([entry.bounds for entry in self.entries]).reshape(-1, 2)
        if self.crs == LONLAT and (np.abs(extent) > (180, 90)).any():
            raise DebrislabError(
                "Its coordinates are not longitude and latitude, and it names no other CRS. "
                "Export the layer again, in EPSG:4326."
            )
        crs = known_crs(self.crs)
        self._at_meridian = bool(crs and crs.is_geographic and (abs(extent[:, 0]) > 179).any())
        if self._at_meridian:
            self.entries = list(map(self._remeasured, self.entries))

    def is_of(self, entry: Entry, place: Footprint) -> bool:
        of_event = not self._names_events or entry.event in (None, place.event.casefold())
        return of_event and (not self._names_flights or entry.flight in (None, place.flight.casefold()))

    def outline(self, entry: Entry) -> shapely.Geometry:
        return self.in_one_piece(shapely.from_wkb(next(self._spool.get(entry.number))))

    def in_one_piece(self, shape: shapely.Geometry) -> shapely.Geometry:
        """In a layer at the 180th meridian, longitudes just east of it count on from 180."""
        if not self._at_meridian:
            return shape
        return shapely.transform(shape, lambda x, y: (x + 360 * (x < -170), y), interleaved=False)

    def _remeasured(self, entry: Entry) -> Entry:
        outline = self.outline(entry)
        return replace(entry, bounds=outline.bounds, is_valid=outline.is_valid)

    def _add(self, feature: geojson.Feature) -> None:
        self._count += 1
        if feature.kind is None:
            return
        outline = _outline(feature, self._count)
        if outline.is_empty:
            return
        properties = {class_key(key): value for key, value in feature.properties.items()}
        fields = [class_key(self._class_field)] if self._class_field else CLASS_FIELDS
        name = next((str(properties[f]) for f in fields if properties.get(f) not in (None, "")), UNCLASSED)
        given = (str(properties.get(key) or "")[:200].strip() for key in ("event", "flight"))
        event, flight = (sys.intern(self._real_names.get(one, one).casefold()) or None for one in given)
        name = sys.intern(printable(name))
        is_area = shapely.get_dimensions(outline) == 2
        self.entries.append(
            Entry(self._count, name, event, flight, outline.bounds, is_area, outline.is_valid)
        )
        self._spool.add(self._count, outline.wkb)


def _outline(feature: geojson.Feature, number: int) -> shapely.Geometry:
    if not feature.kind:
        raise DebrislabError(
            f"Its record {number} is not a GeoJSON feature. Check the format, or export it again."
        )
    outline = feature.shape
    if feature.kind == "geometrycollection" and outline is not None:  # As a GIS's repair leaves a polygon.
        (areas,) = of_dimension(np.array([outline], object), 2)
        outline = outline if areas.is_empty and shapely.get_dimensions(outline) < 2 else areas
    points = shapely.get_coordinates(outline)
    check_point_count(len(points))
    if outline is None or not (np.abs(points) < 1e9).all():
        raise DebrislabError(f"The coordinates of feature {number} are not a polygon's. Export it again.")
    return outline


def _crs_of(document: dict[str, Any]) -> str:
    if crs := geojson.crs_of(document):
        return crs
    named = printable(str(document["crs"]))
    raise DebrislabError(f"Its CRS ({named}) is unknown. Export the layer again, in EPSG:4326.")
