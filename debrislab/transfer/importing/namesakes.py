"""Which of the images of its name a label is for, if any: by its folders, or the picture beside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from consensus.errors import DebrislabError
from db.engines.store import Session
from db.tiles import lookups
from debrislab.transfer.importing.faults import CommonFault
from debrislab.transfer.importing.naming import Candidate, long_name
from imagery.label_formats.folders import NEAREST, Folder, ImagePlace, LabelPlace, telling
from imagery.label_formats.wording import printable

MOST_NAMED = 10


class AnotherImage(CommonFault):
    def __init__(self, because: str) -> None:
        remedy = "Ingest its image first. If they are the same, match by name alone (--ignore-folders)."
        super().__init__(because, remedy)


def in_another_folder(theirs: Folder, ours: Sequence[str]) -> AnotherImage:
    return AnotherImage(
        f"It is for an image in {printable(theirs.name)!r}, but the project's image of this name is "
        f"{' or '.join(ours)}."
    )


@dataclass(frozen=True)
class Choice:
    image: Candidate
    by_folder: bool | None = None
    """Whether the label's nearest folder is one of that image's. None where folders say nothing."""
    strange_folder: Folder | None = None
    """The label's, where the name alone speaks for this image."""


def choose(
    session: Session, found: Sequence[Candidate], place: LabelPlace, shows: Callable[[Candidate], bool | None]
) -> Choice:
    """`shows` tells whether the picture that came with the label is this image, if it can."""
    if len(found) == 1 and found[0].is_named_by_us:
        return Choice(found[0])
    shown = {one: shows(one) for one in found}
    same = [one for one in found if shown[one]]
    if not (left := same or [one for one in found if shown[one] is None]):
        ours = " or ".join(endings(session, found))
        raise AnotherImage(f"The picture that came with it is not the project's image of this name, {ours}.")
    places = {one: _place_of(session, one) for one in left} if place.folders and len(same) != 1 else {}
    if places:
        against = {one: folder for one in left if (folder := place.against(places[one], one.name))}
        if not (left := [one for one in left if one not in against] or same):
            raise in_another_folder(next(iter(against.values())), endings(session, list(against)))
        rivals = {one: [places[other] for other in left if other != one] for one in left}
        left = [one for one in left if place.singles_out(places[one], rivals[one])] or left
    # A tile's own name is the one that our exports give it.
    left = [one for one in left if not one.is_cut] or left
    if len(left) > 1:
        raise DebrislabError(_ambiguity(session, left))
    if same or not places:
        return Choice(left[0])
    return Choice(left[0], place.confirms(places[left[0]]), place.strange_to(places[left[0]]))


def _ambiguity(session: Session, several: Sequence[Candidate]) -> str:
    tiles, ways = [one.tiles[0] for one in several], []
    if len({tile.event_id for tile in tiles}) > 1:
        ways.append("Choose an event (--event)")
    elif len({tile.flight_id for tile in tiles}) > 1:
        ways.append("Choose a flight (--flight)")
    paths = endings(session, several)
    if tiles[0].cell_column is None and len({PurePosixPath(path).parent for path in paths}) > 1:
        ways.append(f"give it its image's folder, as in {' or '.join(paths)}")
    if several[0].is_cut:
        cause, ways = "Several images of this name were ingested.", ways or ["label their tiles instead"]
    else:
        cause = f"It fits {len(tiles)} tiles."
        names = ", ".join(f"{long_name(tile)} ({tile.flight.title})" for tile in tiles[:MOST_NAMED])
        ways.append(f"name it one of: {names}")
    remedy = ", or ".join(ways)
    return f"{cause} {remedy[0].upper()}{remedy[1:]}."


def _path_of(session: Session, image: Candidate) -> PurePosixPath:
    source = lookups.source_of(session, image.tiles[0])
    path = source.path if source else image.name
    return PurePosixPath(unquote(urlsplit(path).path) if "://" in path else path)


def _place_of(session: Session, image: Candidate) -> ImagePlace:
    flight = image.tiles[0].flight
    return ImagePlace(
        telling(_path_of(session, image).parent.parts), telling([flight.event.name, flight.name])
    )


def endings(session: Session, images: Sequence[Candidate]) -> list[str]:
    """Only as much of their paths as tells them apart: the rest is the server's own business."""
    paths = [_path_of(session, image).parts for image in images[:MOST_NAMED]]
    lengths = (length for length in range(2, NEAREST + 2) if len({p[-length:] for p in paths}) == len(paths))
    length = next(lengths, 2)
    return list(dict.fromkeys(printable("/".join(path[-length:]).lstrip("/")) for path in paths))
