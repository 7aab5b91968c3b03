"""The imagery that the exported tiles were cut from."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import PureWindowsPath

from debrislab.ingest.sources import recorded_sources
from debrislab.project.opening import OpenProject
from debrislab.transfer.datasheet import markdown
from debrislab.transfer.datasheet.tally import OfFlight, Tally
from debrislab.transfer.naming import Naming
from imagery.ingest import Source

MOST_FILES_NAMED = 50
"""For each flight."""
LONGEST_FLIGHT = timedelta(days=14)


def describe_sources(project: OpenProject, tally: Tally, naming: Naming) -> Iterator[str]:
    recorded = {one.source.sha256: one.source for one in recorded_sources(project)}
    flights = [
        (one, [recorded[sha256] for sha256 in one.source_hashes if sha256 in recorded])
        for one in sorted(tally.flights.values(), key=lambda one: (one.flight.event.name_key, one.flight.id))
    ]
    header = ("event", "flight", "flown", "tiles", "CRS", "tile side", "pixel side")
    yield markdown.table(header, (_row(*flight, naming) for flight in flights))
    for one, sources in flights:
        names = sorted(naming.withheld_from(_file_name(source), is_prose=False)[0] for source in sources)
        more = f" and {len(names) - MOST_FILES_NAMED:,} more" if len(names) > MOST_FILES_NAMED else ""
        if names:
            listed = ", ".join(map(markdown.text, names[:MOST_FILES_NAMED]))
            event, flight = naming.of_imagery(one.flight.event), naming.of_imagery(one.flight)
            title = event if one.flight.is_first else f"{event}, {flight}"
            yield f"The tiles of {markdown.text(title)} were cut from {listed}{more}."


def _row(one: OfFlight, sources: Sequence[Source], naming: Naming) -> list[str]:
    flight, event = one.flight, one.flight.event
    days = sorted({source.flown for source in sources if source.flown})
    # A flight's date is its first day. Where the files say otherwise, a lead has corrected it.
    if flight.date and not (days and timedelta(0) <= days[0] - flight.date <= LONGEST_FLIGHT):
        days = [flight.date]
    centimetres = [f"{100 * meters:.3g}" for meters in sorted(one.pixel_meters)]
    return [
        markdown.text(naming.of_imagery(event)),
        markdown.text(naming.of_imagery(flight)),
        _span([day.isoformat() for day in days]) or "not known",
        f"{one.tiles:,}",
        f"EPSG:{event.epsg}" if event.epsg else "not georeferenced",
        f"{event.tile_meters:g} m" if event.epsg else "",
        f"{_span(centimetres)} cm" if centimetres else "not known",
    ]


def _span(ordered: Sequence[str]) -> str:
    return " to ".join(dict.fromkeys([*ordered[:1], *ordered[-1:]]))


def _file_name(source: Source) -> str:
    """Without its folders or host, which tell of people and their computers."""
    return PureWindowsPath(source.path.name).name
