"""An image, with what a list says of it."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass

from imagery.ingest.band_order import BandOrder
from imagery.ingest.header import Header, read_header
from imagery.ingest.locations import Location


@dataclass(frozen=True)
class Listed:
    location: Location
    date: datetime.date | None = None
    bands: BandOrder | None = None
    crs: str | None = None
    amend: Callable[[Header], Header] = lambda header: header
    """It raises if the file is not as the list says."""

    def header(self, *, crs: str | None, gsd: float | None, bands: BandOrder | None) -> Header:
        """The arguments are the user's options."""
        crs, bands = self.crs or crs, bands or self.bands
        return self.amend(read_header(self.location, crs=crs, gsd=gsd, bands=bands, listed_date=self.date))
