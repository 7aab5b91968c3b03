"""Mapping imagery with a model, and reading a finished map."""

import datetime
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from consensus.errors import Incomplete
from debrislab.api.calling import (
    Area,
    GivenDepths,
    Names,
    PathLike,
    Paths,
    ShowProgress,
    as_bbox,
    as_depths,
    as_locations,
    as_names,
    as_path,
    as_paths,
    public,
    reporting,
)
from debrislab.api.models import Model
from debrislab.maps.products.topics import CHANGE_FILE, ROADS_FILE, topic_files
from debrislab.maps.products.writing import POLYGONS_FILE, REPORT_FILE, SUMMARY_FILE
from debrislab.maps.products.zone_results import ADJUSTED, zone_layers
from debrislab.maps.products.zones import HIT_AREA_M2, ZoneChoice
from debrislab.maps.raster.debris_raster import RASTER_FILE
from debrislab.maps.running import run
from imagery.files.spreadsheet import from_text_cell
from imagery.ingest import parse_bands, parse_date
from imagery.ingest.waiting import slow_reads_shown
from imagery.layers import LayerFile
from training.settings import Device

if TYPE_CHECKING:
    import pandas

log = logging.getLogger(__name__)
ZONE_FIGURES = (
    "zone",
    "zone_m2",
    "mapped_m2",
    "low_m2",
    "high_m2",
    "debris_m2",
    "debris_share",
    "labelled_share",
)


@dataclass(frozen=True)
class MapResult:
    """A finished map (docs/map-files.md)."""

    folder: Path
    summary: dict[str, Any] = field(repr=False)
    """As in summary.json. Areas are in square metres."""
    report: Path = field(repr=False)
    raster: Path = field(repr=False)
    polygons: Path = field(repr=False)

    @classmethod
    def read(cls, folder: Path) -> Self:
        folder = folder.resolve()
        summary = json.loads((folder / SUMMARY_FILE).read_bytes())
        return cls(folder, summary, folder / REPORT_FILE, folder / RASTER_FILE, folder / POLYGONS_FILE)

    @property
    def zones(self) -> "pandas.DataFrame":
        """The first of `zone_layers`; no rows if the map was made without zones."""
        import pandas

        return next(iter(self.zone_layers.values()), pandas.DataFrame(columns=["coverage", *ZONE_FIGURES]))

    @cached_property
    def zone_layers(self) -> dict[str, "pandas.DataFrame"]:
        """By each layer's name, a row for each zone, as in its CSV file.

        The zones' own attributes are text, so that an id keeps its leading zeros.
        """
        import pandas

        tables = {}
        for layer in zone_layers(self.summary):
            table = pandas.read_csv(self.folder / layer["table"], dtype=str, keep_default_na=False)
            table = table.map(from_text_cell).rename(columns=from_text_cell)
            adjusted = ADJUSTED if layer.get("is_adjusted") else ()
            numbers = {name: pandas.to_numeric(table[name]) for name in (*ZONE_FIGURES, *adjusted)}
            tables[layer["name"]] = table.assign(**numbers)
        return tables

    @cached_property
    def roads(self) -> "pandas.DataFrame":
        """A row for each stretch, as in roads.csv; none if the map was made without roads."""
        return self._table(ROADS_FILE, ["name", "state", "finding"])

    @cached_property
    def change(self) -> "pandas.DataFrame":
        """A row for each zone, as in change.csv; none unless the map has zones and an earlier flight."""
        return self._table(CHANGE_FILE, ["layer", "name", "coverage"])

    def _table(self, name: str, texts: list[str]) -> "pandas.DataFrame":
        import pandas

        if name not in topic_files(self.folder / SUMMARY_FILE):
            return pandas.DataFrame(columns=texts)
        converters = dict.fromkeys(texts, from_text_cell)
        return pandas.read_csv(self.folder / name, converters=converters, keep_default_na=False, na_values="")


@public
def make_map(
    model: Model | PathLike,
    rasters: Paths,
    out: PathLike,
    *,
    tile_meters: float | None = None,
    bbox: Area | None = None,
    crs: str | None = None,
    date: datetime.date | str | None = None,
    one_flight: bool = False,
    bands: Sequence[int] | str | None = None,
    zones: Paths | None = None,
    zones_layer: Names | None = None,
    hit_area: float = HIT_AREA_M2,
    roads: PathLike | None = None,
    roads_layer: str | None = None,
    depth: GivenDepths | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    device: Device = "auto",
    progress: ShowProgress = None,
) -> MapResult:
    """Maps the debris in georeferenced files, folders of them or URLs, into the folder `out`.

    The keywords are the options of `debrislab map` (docs/mapping.md). If it is cut short, the same call goes
    on from there. If a file can't be read, the rest are mapped, and `Incomplete` is raised with that map.
    `depth` is in metres, as {"low": (least, most), "high": (least, most)}.
    Files that show the same ground at different moments raise `SeveralMoments`.
    """
    folder = model.folder if isinstance(model, Model) else as_path(model)
    options = run.MapOptions(
        tile_meters,
        as_bbox(bbox),
        crs,
        ZoneChoice([LayerFile(path) for path in as_paths(zones)], as_names(zones_layer), hit_area),
        scheduler,
        overwrite,
        date=None if date is None else parse_date(date),
        one_flight=one_flight,
        roads=None if roads is None else LayerFile(as_path(roads)),
        roads_layer=roads_layer,
        bands=None if bands is None else parse_bands(bands),
        device=model.device if isinstance(model, Model) and device == "auto" else device,
        depths=as_depths(depth or {}),
    )
    with reporting(progress) as show, slow_reads_shown(show):
        made = run.make_map(
            folder, as_locations(rasters), as_path(out), options, show, warn=log.warning, note=log.warning
        )
    return whole_map(as_path(out), made.failures)


def whole_map(folder: Path, failures: tuple[str, ...]) -> MapResult:
    result = MapResult.read(folder)
    if failures:
        raise Incomplete("\n".join(failures), result)
    return result
