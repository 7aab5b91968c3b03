"""Images that come with their labels become tiles."""

from consensus.errors import DebrislabError
from db.schema.tables import Tile
from db.tiles import events
from db.tiles.flights import ensure_flight
from db.tiles.records import find_tile
from debrislab.ingest.tile_storing import store_tiles
from debrislab.project.opening import OpenProject
from debrislab.splits.assigning import Splitter
from imagery.files.names import safe_file_name
from imagery.images import encode_picture
from imagery.ingest import CutTile
from imagery.label_formats.interface import NewImage


def add_tile(project: OpenProject, name: str, image: NewImage, splitters: dict[int, Splitter]) -> Tile:
    """For a name that no tile has. `splitters` are kept from one call to the next, by event."""
    with project.store.write() as session:
        event = events.ensure_event(session, image.event, as_test=image.is_test)
        flight = ensure_flight(session, event)
    if event.id not in splitters:
        splitters[event.id] = Splitter(project, event, None)
    name, picture = safe_file_name(name), image.picture
    meters_per_pixel = image.meters / max(picture.valid.shape)
    cut = CutTile(
        name, None, picture, encode_picture(picture), meters_per_pixel, image.sha256, (image.sha256,)
    )
    list(store_tiles(project, flight, None, [cut], splitters[event.id]))
    with project.store.read() as session:
        tile = find_tile(session, name)
    if tile is None:
        raise DebrislabError("The same image is in the project under another name, so it was left out.")
    return tile
