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
    PathLike,
    Paths,
    ShowProgress,
    as_bbox,
    as_locations,
    as_path,
    public,
    reporting,
)
from debrislab.api.models import Model
from debrislab.maps.products.writing import POLYGONS_FILE, REPORT_FILE, SUMMARY_FILE, ZONES_FILE
from debrislab.maps.raster.debris_raster import RASTER_FILE
from debrislab.maps.running import run
from imagery.files.spreadsheet import from_text_cell
from imagery.ingest import parse_bands, parse_date
from imagery.ingest.waiting import slow_reads_shown
from training.settings import Device

if TYPE_CHECKING:
    import pandas

log = logging.getLogger(__name__)
ZONE_FIGURES = ("zone", "zone_m2", "mapped_m2", "low_m2", "high_m2", "debris_m2", "debris_share")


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

    @cached_property
    def zones(self) -> "pandas.DataFrame":
        """A row for each zone, as in zones.csv; none if the map was made without zones.

        The zones' own attributes are text, so that an id keeps its leading zeros.
        """
        import pandas

        if not self.summary["zones"]:
            return pandas.DataFrame(columns=["coverage", *ZONE_FIGURES])
        table = pandas.read_csv(self.folder / ZONES_FILE, dtype=str, keep_default_na=False)
        table = table.map(from_text_cell).rename(columns=from_text_cell)
        return table.assign(**{name: pandas.to_numeric(table[name]) for name in ZONE_FIGURES})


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
    zones: PathLike | None = None,
    zones_layer: str | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    device: Device = "auto",
    progress: ShowProgress = None,
) -> MapResult:
    """Maps the debris in georeferenced files, folders of them or URLs, into the folder `out`.

    The keywords are the options of `debrislab map` (docs/mapping.md). If it is cut short, the same call goes
    on from there. If a file can't be read, the rest are mapped, and `Incomplete` is raised with that map.
    Files that show the same ground at different moments raise `SeveralMoments`.
    """
    folder = model.folder if isinstance(model, Model) else as_path(model)
    zones_file = None if zones is None else as_path(zones)
    options = run.MapOptions(
        tile_meters,
        as_bbox(bbox),
        crs,
        zones_file,
        zones_layer,
        scheduler,
        overwrite,
        date=None if date is None else parse_date(date),
        one_flight=one_flight,
        bands=None if bands is None else parse_bands(bands),
        device=model.device if isinstance(model, Model) and device == "auto" else device,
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
