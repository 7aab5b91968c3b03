"""What every format's reader is given and yields, and what its writer takes."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from consensus.classes import Flags, Mask
from consensus.errors import DebrislabError
from imagery.images import Picture, encode_picture
from imagery.label_formats.files import LabelFile
from imagery.label_formats.folders import LabelPlace
from imagery.label_formats.legend import Legend

NOWHERE = LabelPlace()


@dataclass(frozen=True)
class Footprint:
    """Where a georeferenced tile lies."""

    tile_id: int
    event: str
    epsg: int
    west: float
    north: float
    meters: float
    flight: str = ""


@dataclass(frozen=True)
class NewImage:
    """An image that comes with its label, and becomes a tile."""

    event: str
    is_test: bool
    meters: float
    """Its longer side on the ground."""
    sha256: str
    picture: Picture


@dataclass(eq=False, slots=True)
class Frame:
    """A label's place in a tool's export, which tells whether to believe it if it is empty."""

    export: str
    name: str
    shows_work: bool | None
    """Somebody drew on it, or it says that it is finished. None for a mask that was not read."""
    number: int | None = None
    """In the order of work. None where a tool exports only what somebody saved."""


@dataclass(frozen=True)
class Label:
    """One person's answer for one image."""

    source: str
    """Where it stands, for messages."""
    target: tuple[str, ...] | Footprint
    """The tile itself, or the names that the label gives its image."""
    draw: Callable[[Flags], Mask | None]
    """Takes which of the image's pixels hold data. None means that it says nothing of this image after all.

    It works only until the reader is asked for the next label.
    """
    person: str | None = None
    is_answer: bool = True
    """False for a merged mask, which is nobody's own."""
    is_final: bool = False
    """Marked as the truth among the image's labels."""
    image: NewImage | None = None
    place: LabelPlace = NOWHERE
    frame: Frame | None = None


@dataclass
class Reading:
    files: Sequence[LabelFile]
    legend: Legend
    class_field: str | None = None
    events: Collection[str] = ()
    places: Callable[[], Iterable[Footprint]] = tuple
    problems: list[str] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    """How often each thing happened that is no fault but should be known."""
    flights: Collection[str] = ()
    real_names: Mapping[str, str] = field(default_factory=dict)
    """Of events and flights, by what an export may call them."""

    def each(
        self, files: Iterable[LabelFile], read: Callable[[LabelFile, "Reading"], Iterable[Label]]
    ) -> Iterator[Label]:
        """A bad file is named among the problems, and the rest are read."""
        for file in files:
            try:
                yield from read(file, self)
            except DebrislabError as error:
                self.problems.append(f"{file}: {error}")

    def having(self, suffixes: Collection[str]) -> list[LabelFile]:
        files = [file for file in self.files if file.suffix in suffixes]
        if not files:
            raise DebrislabError(
                f"No file here ends in {', '.join(suffixes)}. Check the path and the format."
            )
        return files


@dataclass(frozen=True)
class LabelledTile:
    name: str
    """Safe as a file's name."""
    event: str
    split: str
    picture: Picture
    mask: Mask
    answers: dict[str, Mask]
    """Each person's own mask."""
    place: Footprint | None = None
    is_unlabelled: bool = False
    """Then `mask` is only a start for whoever labels it: a model's pre-label, or blank."""

    def write(self, folder: Path, png: bytes) -> None:
        folder.mkdir(exist_ok=True)
        (folder / f"{self.name}.png").write_bytes(png)

    def write_image(self, folder: Path) -> None:
        self.write(folder, encode_picture(self.picture))
