"""The parts of STAC's JSON that are used, and which of an item's assets show its picture."""

import datetime
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel, Field

from consensus.errors import DebrislabError
from imagery.ingest.band_order import BandOrder
from imagery.ingest.finding import IMAGE_SUFFIXES

_RGB = ("red", "green", "blue")
_IMAGE_TYPES = ("tiff", "jp2", "jpeg", "png", "webp")
_NO_PICTURE = ("thumb", "overview", "preview", "browse", "metadata", "mask", "cloud", "graphic", "udm")


class Link(BaseModel):
    rel: str = ""
    href: str = ""
    type: str | None = None
    method: str | None = None


class Asset(BaseModel):
    href: str = ""
    type: str | None = None
    roles: list[str] | None = None
    bands: list[Any] | None = None
    eo_bands: list[Any] | None = Field(default=None, alias="eo:bands")
    alternate: dict[str, Link] | None = None

    @property
    def address(self) -> str:
        """Beside an s3:// address, there is often one for the web."""
        others = (link.href for link in (self.alternate or {}).values() if link.href.startswith("http"))
        return (
            self.href if self.href.startswith("http") or "://" not in self.href else next(others, self.href)
        )

    @property
    def kind(self) -> str | None:
        """Its format, if it is an image."""
        suffix = PurePosixPath(self.href.partition("?")[0]).suffix.lower()
        by_suffix = suffix.replace(".tif", "tiff") if suffix in IMAGE_SUFFIXES else None
        return next((kind for kind in _IMAGE_TYPES if kind in (self.type or "").lower()), by_suffix)

    @property
    def band_names(self) -> list[str]:
        return [
            str(band.get("eo:common_name") or band.get("common_name") or band.get("name")).lower()
            for band in self.eo_bands or self.bands or []
            if isinstance(band, dict)
        ]

    @property
    def colours(self) -> BandOrder | None:
        with suppress(ValueError):
            red, green, blue = (self.band_names.index(colour) + 1 for colour in _RGB)
            return red, green, blue
        return None


class Times(BaseModel):
    datetime: str | None = None
    start_datetime: str | None = None


class Spatial(BaseModel):
    bbox: list[list[float]] | list[float] = []


class Extent(BaseModel):
    spatial: Spatial = Spatial()


class Record(BaseModel):
    """An item, a page of items, a collection or a catalog."""

    stac_version: str | None = None
    type: str | None = None
    id: str | int = ""
    links: list[Link] = []
    features: list["Record"] | None = None
    assets: dict[str, Asset] | None = None
    properties: Times | None = None
    bbox: list[float] | None = None
    extent: Extent = Extent()

    @property
    def boxes(self) -> list[tuple[float, float, float, float]]:
        """(west, south, east, north). A collection's first should hold its others, but may not."""
        given: list[Any] = self.bbox or self.extent.spatial.bbox
        listed = given if given and isinstance(given[0], list) else [given]
        return [(*box[:2], *box[len(box) // 2 :][:2]) for box in listed if len(box) in (4, 6)]

    @property
    def date(self) -> datetime.date | None:
        times = self.properties or Times()
        with suppress(ValueError):
            return datetime.date.fromisoformat((times.datetime or times.start_datetime or "")[:10])
        return None

    def pictures(self) -> list[tuple[Asset, BandOrder | None]]:
        """The assets of the best rank, each with its order of bands if the file may not know that."""
        ranks = {
            key: (rank, not asset.kind.startswith("tiff"))
            for key, asset in (self.assets or {}).items()
            if asset.kind and (rank := _rank(key, asset))
        }
        if not (self.assets and ranks):
            raise DebrislabError("It has no image among its assets. Give an item of aerial imagery.")
        best = min(ranks.values())
        chosen = [self.assets[key] for key, rank in ranks.items() if rank == best]
        if best[0] == _ONE_BAND and len(chosen) > 1:
            raise DebrislabError(
                "It has a file for each band, and none in colour. Merge red, green and blue into one GeoTIFF."
            )
        return [(asset, asset.colours if best[0] == _COLOUR else None) for asset in chosen]


_VISUAL, _COLOUR, _UNKNOWN, _ONE_BAND = range(1, 5)


def _rank(key: str, asset: Asset) -> int | None:
    words = [word.lower() for word in (key, *(asset.roles or ()))]
    if words[0] == "visual":
        return _VISUAL
    if any(part in word for part in _NO_PICTURE for word in words if "cloud-opt" not in word):
        return None
    if "visual" in words:
        return _VISUAL
    if asset.colours:
        return _COLOUR
    return _ONE_BAND if 0 < len(asset.band_names) < 3 or words[0] in (*_RGB, "nir") else _UNKNOWN
