"""Which tiles a layer's polygons speak of, and what they say.

A tile without a polygon may be clean or may never have been looked at. Only a polygon of "no debris" tells
which, so where a layer has any, nothing outside its polygons is labelled.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import shapely
from pyproj.exceptions import ProjError

from consensus.classes import NO_DATA, NO_DEBRIS, Flags, Mask, is_debris
from consensus.errors import DebrislabError
from imagery.files.crs import transformer
from imagery.label_formats.files import LabelFile
from imagery.label_formats.geojson.layer import Entry, Layer
from imagery.label_formats.interface import Footprint, Label, Reading
from imagery.label_formats.legend import Legend, UnknownClasses
from imagery.label_formats.shapes import Points, Region, Shape, no_area, paint, within_reach
from imagery.label_formats.spool import open_spool

UNTOUCHED = 254
MARGIN = 0.01
"""Of a tile's side, where polygons are clipped."""


def read(reading: Reading) -> Iterator[Label]:
    return reading.each(reading.having([".geojson", ".json"]), _read_file)


def _read_file(file: LabelFile, reading: Reading) -> Iterator[Label]:
    with open_spool() as spool:
        layer = Layer(file, reading, spool)
        meanings = {name: _meaning(name, reading.legend) for name in {entry.name for entry in layer.entries}}
        entries = [entry for entry in layer.entries if meanings[entry.name] is not None]
        if entries and not any(entry.is_area for entry in entries):
            raise _no_area(entries[0])
        is_outlined = any(entry.is_area and meanings[entry.name] == NO_DEBRIS for entry in entries)
        hits = list(_hits(layer, entries, reading))
        _check_one_flight(hits)
        if entries and not hits:
            raise DebrislabError(
                "None of its polygons lies on a tile. Ingest their imagery first, and check the CRS."
            )
        used = {entry.number for _, on_tile in hits for entry in on_tile}
        reading.notes["Polygons that lie on no tile, left out"] += len(entries) - len(used)
        for place, on_tile in hits:
            draw = partial(_draw, layer, on_tile, place, is_outlined, reading)
            yield Label(f"{file}, at {place.west:.0f} E, {place.north:.0f} N", place, draw)


def _no_area(entry: Entry) -> DebrislabError:
    return no_area(f"point or line (feature {entry.number})", entry.name)


def _meaning(name: str, legend: Legend) -> int | None:
    """An unknown class is reported by the tiles that it lies on."""
    try:
        return legend.classes_of([name])[name]
    except UnknownClasses:
        return UNTOUCHED


def _footprint(place: Footprint, layer: Layer, margin: float) -> shapely.Geometry | None:
    """None where the layer's CRS cannot show the tile."""
    shares = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (1 + 2 * margin) - margin
    east, north = ((place.west, place.north) + shares * (place.meters, -place.meters)).T
    try:
        corners = np.column_stack(transformer(f"EPSG:{place.epsg}", layer.crs).transform(east, north))
    except ProjError:
        return None
    return layer.in_one_piece(shapely.Polygon(corners)) if np.isfinite(corners).all() else None


def _hits(
    layer: Layer, entries: Sequence[Entry], reading: Reading
) -> Iterator[tuple[Footprint, list[Entry]]]:
    tree = shapely.STRtree([shapely.box(*entry.bounds) for entry in entries])
    for place in reading.places():
        # A little less than the tile, so that a polygon which ends at its edge is not on it.
        if (inside := _footprint(place, layer, -1e-4)) is None:
            continue
        shapely.prepare(inside)
        near = (entries[index] for index in sorted(tree.query(inside)))
        if on_tile := [
            entry for entry in near if layer.is_of(entry, place) and inside.intersects(layer.outline(entry))
        ]:
            yield place, on_tile


def _check_one_flight(hits: Sequence[tuple[Footprint, list[Entry]]]) -> None:
    first_place: dict[int, Footprint] = {}
    for place, entries in hits:
        for entry in entries:
            other = first_place.setdefault(entry.number, place)
            if other.event != place.event:
                raise DebrislabError(
                    f"Feature {entry.number} lies on tiles of both '{other.event}' and '{place.event}'. "
                    "Say which event it was drawn on, with --event."
                )
            if other.flight != place.flight:
                raise DebrislabError(
                    f"Feature {entry.number} lies on the flights '{other.flight}' and '{place.flight}' of "
                    f"event '{place.event}'. Say which flight it was drawn on, with --flight."
                )


def _draw(
    layer: Layer,
    entries: Sequence[Entry],
    place: Footprint,
    is_outlined: bool,
    reading: Reading,
    valid: Flags,
) -> Mask | None:
    shapes = [Shape(entry.name, partial(_in_pixels, layer, entry, place, valid)) for entry in entries]
    mask = paint(valid.shape, shapes, reading.legend, blank=UNTOUCHED)
    untouched, has_debris = mask == UNTOUCHED, bool(is_debris(mask[valid]).any())
    mask[untouched] = NO_DATA if is_outlined else NO_DEBRIS
    if not is_outlined:
        reading.notes["Tiles taken as free of debris outside their polygons"] += has_debris
        return mask if has_debris else None
    if untouched[valid].mean() <= 0.5:
        return mask
    if has_debris:
        raise DebrislabError(
            "The tile holds debris, but most of it lies outside every polygon. "
            "Draw a polygon of class 'no debris' around all that was looked at."
        )
    reading.notes["Tiles that lie mostly outside every polygon, left out"] += not untouched.all()
    return None


def _in_pixels(layer: Layer, entry: Entry, place: Footprint, valid: Flags) -> Region:
    if not entry.is_area:  # It marks debris that nobody outlined, so only its own tile is in doubt.
        raise _no_area(entry)
    outline, window = layer.outline(entry), _footprint(place, layer, MARGIN)
    # An outline that crosses itself cannot be clipped, but it can be filled.
    if entry.is_valid and window is not None and not window.contains(outline.envelope):
        outline = shapely.intersection(outline, window)
    to_grid, scale = (
        transformer(layer.crs, f"EPSG:{place.epsg}").transform,
        place.meters / np.array(valid.shape),
    )

    def to_pixels(points: Points) -> Points:
        east, north = to_grid(*points.T)
        return within_reach(
            np.column_stack([(east - place.west) / scale[1], (place.north - north) / scale[0]])
        )

    moved = shapely.transform(outline, to_pixels)
    return [part for part in shapely.get_parts(moved) if isinstance(part, shapely.Polygon)]
