"""A mosaic VRT, read as the list of its files. GDAL never opens it, since it can hold code and addresses."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from imagery.files.crs import parse_crs
from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.header import Header
from imagery.ingest.lists import documents
from imagery.ingest.lists.documents import Document, too_many
from imagery.ingest.lists.listed import Listed
from imagery.ingest.locations import Location
from imagery.ingest.placement import Placement
from imagery.ingest.rasters import GDAL_ERRORS

_PLAIN_SOURCES = ("SimpleSource", "ComplexSource")
_PLAIN_PARTS = {
    "SourceFilename",
    "SourceBand",
    "SourceProperties",
    "SrcRect",
    "DstRect",
    "NODATA",
    "UseMaskBand",
}


def _not_plain(vrt: Location, doing: str) -> UnreadableRaster:
    return UnreadableRaster(
        vrt,
        f"is no plain mosaic of local files: it {doing}. "
        "Give the files themselves, or save it as a GeoTIFF (gdal_translate -of COG).",
    )


def files_of(document: Document) -> list[Listed]:
    if not isinstance(document.location, Path):
        raise UnreadableRaster(document.location, "is a VRT on a server. Give a list of its files' URLs.")
    try:
        return _files_of(document, ElementTree.fromstring(document.text.strip()))
    except (ElementTree.ParseError, ValueError, TypeError, LookupError, ArithmeticError) as error:
        fault = f"is no sound VRT ({error}). Build it again (gdalbuildvrt)."
        raise UnreadableRaster(document.location, fault) from error


def _files_of(document: Document, root: Element) -> list[Listed]:
    vrt, bands = document.location, root.findall("VRTRasterBand")
    if any(part.get("subClass", "VRTSourcedRasterBand") != "VRTSourcedRasterBand" for part in (root, *bands)):
        raise _not_plain(vrt, "warps or computes its pixels")
    if not (numbers := root.findtext("GeoTransform")):
        raise _not_plain(vrt, "lies on no map")
    c, a, b, f, d, e = map(float, numbers.split(","))
    transform = np.array([(a, b, c), (d, e, f)])
    crs = (root.findtext("SRS") or "").strip() or None
    size = float(root.attrib["rasterXSize"]), float(root.attrib["rasterYSize"])
    colours = _colour_bands(bands)
    by_name: dict[str, list[Element]] = defaultdict(list)
    for source in (source for band in colours for source in _sources(band)):
        if source.tag not in _PLAIN_SOURCES or {part.tag for part in source} - _PLAIN_PARTS:
            raise _not_plain(vrt, "changes its files' values")
        by_name[_name(source)].append(source)
    if len(by_name) > documents.MAX_LISTED:
        raise too_many(vrt)
    masks_too = {_name(source) for band in root.iter("VRTRasterBand") for source in _sources(band)}
    if not by_name or masks_too - by_name.keys() or any(len(one) != len(colours) for one in by_name.values()):
        raise _not_plain(vrt, "does not take all its bands from each file")
    listed = []
    for name, sources in by_name.items():
        if name.startswith("/vsi") or "://" in name or name.lower().endswith(".vrt"):
            raise _not_plain(vrt, "names a URL, a /vsi path or another VRT")
        nodata = sources[0].findtext("NODATA") or colours[0].findtext("NoDataValue")
        piece = _Piece.of(vrt, sources[0], transform, crs, size, float(nodata or "nan"))
        listed.append(Listed(_path(document, sources[0]), None, _order(sources), crs, piece.amend))
    return listed


def _colour_bands(bands: list[Element]) -> list[Element]:
    named = {(band.findtext("ColorInterp") or "").lower(): band for band in bands}
    if {"red", "green", "blue"} <= named.keys():
        return [named["red"], named["green"], named["blue"]]
    return bands[:3] if len(bands) >= 3 else bands[:1]


def _sources(band: Element) -> list[Element]:
    return [part for part in band if part.tag.endswith("Source")]


def _name(source: Element) -> str:
    return (source.findtext("SourceFilename") or "").strip()


def _path(document: Document, source: Element) -> Location:
    """Beside the VRT, or else, if it is marked so, under the working folder that it was built in."""
    beside, as_it_is = document.resolve(_name(source)), Path(_name(source))
    is_relative = source.find("SourceFilename[@relativeToVRT='1']") is not None
    return beside if is_relative or Path(str(beside)).exists() or not as_it_is.exists() else as_it_is


def _order(sources: list[Element]) -> tuple[int, int, int] | None:
    """None where the VRT only passes the first three on, and the file may know better."""
    numbers = [int(source.findtext("SourceBand") or 1) for source in sources]
    if min(numbers) < 1:
        raise ValueError("bands count from 1")
    return None if numbers in ([1, 2, 3], numbers[:1]) else (numbers[0], numbers[1], numbers[2])


def _rectangle(source: Element, tag: str, whole: tuple[float, float]) -> tuple[float, ...]:
    """(left, top, width, height)"""
    if (part := source.find(tag)) is None:
        return 0, 0, *whole
    return tuple(float(part.attrib[side]) for side in ("xOff", "yOff", "xSize", "ySize"))


@dataclass(frozen=True)
class _Piece:
    """Where a VRT shows one file."""

    vrt: Location
    transform: tuple[float, ...]
    """As in a `Placement`."""
    crs: str | None
    shown: tuple[float, ...]
    slack: float
    """In the file's pixels: gdalbuildvrt rounds to its own."""
    nodata: float

    @classmethod
    def of(
        cls,
        vrt: Location,
        source: Element,
        transform: NDArray[np.float64],
        crs: str | None,
        size: tuple[float, float],
        nodata: float,
    ) -> "_Piece":
        shown, (x, y, width, height) = (_rectangle(source, tag, size) for tag in ("SrcRect", "DstRect"))
        across, down = width / shown[2], height / shown[3]
        into_vrt = [(across, 0, x - across * shown[0]), (0, down, y - down * shown[1]), (0, 0, 1)]
        placed = tuple((transform @ np.array(into_vrt)).ravel().tolist())
        piece = cls(vrt, placed, crs, shown, 1 + 1 / min(across, down), nodata)
        said = source.find("SourceProperties[@RasterXSize][@RasterYSize]")
        whole = shown[2:] if said is None else [float(said.attrib[f"Raster{axis}Size"]) for axis in "XY"]
        if min(x, y, size[0] - x - width, size[1] - y - height) < -1 or not piece._shows_all(*whole):
            raise _not_plain(vrt, "crops its files")
        return piece

    def amend(self, header: Header) -> Header:
        if not (header.placement and self._shows_all(header.width, header.height) and self._fits(header)):
            raise _not_plain(self.vrt, f"crops {header.path}, or puts it elsewhere than the file itself says")
        return replace(header, nodata=self.nodata) if math.isfinite(self.nodata) else header

    def _shows_all(self, width: float, height: float) -> bool:
        return bool(np.allclose(self.shown, (0, 0, width, height), rtol=0, atol=self.slack))

    def _fits(self, header: Header) -> bool:
        own = header.on_ground()[0]
        crs = parse_crs(self.crs).to_wkt() if self.crs else own.crs
        corners = [(0, 0), (header.width, 0), (header.width, header.height)]
        try:
            found = own.to_pixels(Placement(crs, self.transform).to_ground(corners, crs), crs)
        except GDAL_ERRORS:
            return False
        return bool(np.allclose(found, corners, rtol=0, atol=self.slack))
