"""The placemarks of a KML file, as one layer. Not through GDAL, which follows links to other files."""

import html
import re
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np
import shapely
from numpy.typing import NDArray

from consensus.errors import DebrislabError
from imagery.files.crs import LONLAT
from imagery.layers.records import Features, File, require_few_bytes, require_few_features, size_of

MAX_DEPTH = 100
_TABLE_ROW = re.compile(r"<t[dh][^<>]*>([^<]+)</t[dh]>\s*<td[^<>]*>([^<]*)</td>\s*</tr>", re.IGNORECASE)


def read_kml(file: File) -> Features:
    require_few_bytes(size_of(file), file.name)
    features, has_links = Features(LONLAT), False

    def take(element: Element, folder: str) -> None:
        nonlocal has_links
        if element.tag == "NetworkLink":
            has_links = True
            return
        features.shapes.append(_shape_of(element))
        features.attributes.append(
            features.packed(_attributes_of(element) | ({"folder": folder} if folder else {}))
        )
        require_few_features(len(features.shapes), file.name)

    _Walk(take).over(file)
    if has_links and not features.shapes:
        raise DebrislabError(
            f"{file.name} holds only links to other files, which are not followed. Open it in Google Earth, "
            "and save the places themselves."
        )
    return features


class _Walk:
    """Hands on each placemark and link with its folder's name, and then drops it from memory."""

    def __init__(self, take: Callable[[Element, str], None]) -> None:
        self._take, self._builder = take, TreeBuilder()
        self._above: list[Element] = []

    def over(self, file: File) -> None:
        # Blind to namespaces: each version of KML has its own, and ArcGIS uses one without declaring it.
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.buffer_text = self._builder.data, True
        with file.open("rb") as opened:
            parser.ParseFile(opened)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._above.append(self._builder.start(tag.rpartition(":")[2], attributes))
        if len(self._above) > MAX_DEPTH:
            raise ValueError(f"it is nested over {MAX_DEPTH} deep")

    def _end(self, tag: str) -> None:
        element = self._builder.end(self._above.pop().tag)
        if not self._above or (parent := self._above[-1]).tag not in ("kml", "Document", "Folder"):
            return
        if element.tag == "name" and parent.tag == "Folder":
            parent.set("name", (element.text or "").strip())
        elif element.tag in ("Placemark", "NetworkLink"):
            self._take(element, parent.get("name", ""))
        parent.remove(element)


def _attributes_of(placemark: Element) -> dict[str, str]:
    own = {name: text.strip() for name in ("name", "description") if (text := placemark.findtext(name))}
    # ArcGIS gives the attributes only as a table in the description.
    if rows := _TABLE_ROW.findall(own.get("description", "")):
        del own["description"]
        own |= {html.unescape(name).strip(): html.unescape(value).strip() for name, value in rows}
    own |= {data.get("name", ""): data.findtext("value", "").strip() for data in placemark.iter("Data")}
    return own | {data.get("name", ""): (data.text or "").strip() for data in placemark.iter("SimpleData")}


def _shape_of(placemark: Element) -> shapely.Geometry | None:
    try:
        parts = list(_parts_of(placemark))
    except (ValueError, IndexError, shapely.errors.ShapelyError):
        return None
    return parts[0] if len(parts) == 1 else shapely.GeometryCollection(parts)


def _parts_of(parent: Element) -> Iterator[shapely.Geometry]:
    for element in parent:
        if element.tag == "MultiGeometry":
            yield from _parts_of(element)
        elif element.tag == "Polygon":
            shells, holes = (
                [_points_in(ring) for ring in element.findall(f"{side}BoundaryIs/LinearRing")]
                for side in ("outer", "inner")
            )
            yield shapely.Polygon(shells[0], holes)
        elif element.tag == "LinearRing":
            yield shapely.Polygon(_points_in(element))
        elif element.tag == "LineString":
            yield shapely.LineString(_points_in(element))
        elif element.tag == "Point":
            yield shapely.Point(_points_in(element)[0])


def _points_in(element: Element) -> NDArray[np.float64]:
    # Google Earth forgives spaces around the commas, so files have them.
    text = ",".join(part.strip() for part in element.findtext("coordinates", "").split(","))
    return np.array([point.split(",")[:2] for point in text.split()], float)
