"""Reading every label, and sorting the masks by tile. They wait on disk until all are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from consensus.classes import Mask, is_debris
from consensus.errors import DebrislabError, StoreUnavailable
from db.engines.store import Session
from db.people.accounts import find_by_pseudonym, find_user
from db.queue.annotations import mask_digest
from db.schema.names import clean_name, name_key
from db.schema.tables import Tile
from db.schema.vocabulary import Split
from debrislab.project.opening import OpenProject
from debrislab.splits.assigning import Splitter
from debrislab.transfer.importing.faults import Faults
from debrislab.transfer.importing.matching import TileFinder
from debrislab.transfer.importing.namesakes import AnotherImage
from debrislab.transfer.importing.naming import NoSuchTile
from debrislab.transfer.importing.new_tiles import add_tile
from debrislab.transfer.importing.options import ImportOptions
from debrislab.transfer.importing.result import ImportResult, Keep, Unknown
from debrislab.transfer.importing.strange_folders import StrangeFolders
from debrislab.transfer.stand_ins import stand_in
from debrislab.transfer.unlabelled import is_untouched_prelabel
from imagery.label_formats import limits
from imagery.label_formats.files import LabelFile
from imagery.label_formats.interface import Footprint, Frame, Label, NewImage, Reading
from imagery.label_formats.legend import Legend, UnknownClasses
from imagery.label_formats.spool import Spool
from imagery.progress import Progress


@dataclass(frozen=True, slots=True)
class Arrival:
    """One mask for one tile."""

    source: str
    person: str
    is_answer: bool
    is_final: bool
    has_debris: bool
    digest: str
    frame: Frame | None
    by_folder: bool | None


@dataclass(slots=True)
class TileArrivals:
    tile_id: int
    content_hash: str
    spool: Spool
    arrivals: list[Arrival] = field(default_factory=list)
    lost_a_label: bool = False

    def mask(self, arrival: Arrival, tile: Tile) -> Mask:
        pixels = next(self.spool.get((self.tile_id, arrival.digest)))
        return np.frombuffer(pixels, np.uint8).reshape(tile.height, tile.width)


class Gatherer:
    def __init__(
        self, project: OpenProject, options: ImportOptions, spool: Spool, result: ImportResult, keep: Keep
    ) -> None:
        self._keep_result = keep
        self._project, self._options, self._spool, self._result = project, options, spool, result
        self._renamed = {name_key(theirs): ours for theirs, ours in options.people.items()}
        self._people: dict[str, str] = {}
        self._splitters: dict[int, Splitter] = {}
        self._tiles: dict[int, TileArrivals] = {}
        self._faults, self._strange = Faults(), StrangeFolders()
        self.frames: list[Frame] = []

    def gather(self, files: Sequence[LabelFile], progress: Progress) -> list[TileArrivals]:
        options, result, legend = self._options, self._result, Legend(self._options.classes)
        with self._project.store.read() as session:
            finder = TileFinder(self._project, session, options, files)
            events = {flight.event.name for flight in finder.flights}
            reading = Reading(
                files,
                legend,
                options.class_field,
                events,
                finder.places,
                result.faults,
                result.notes,
                {flight.name for flight in finder.flights},
                {stand_in(one): one.name for flight in finder.flights for one in (flight, flight.event)},
            )
            count = 0
            for count, label in enumerate(options.importer.read(reading), start=1):
                progress("Reading labels", count - 1, 0)
                self.frames += filter(None, [label.frame])
                self._try(label, finder, session)
            self._leave_out_namesakes()
            self._leave_out(self._strange.doubted(session))
        result.faults += self._faults.messages()
        if not count and not result.faults:
            result.faults.append("No labels were found in these files. Check the path and the format.")
        self._check_renames()
        result.classes = legend.met
        return list(self._tiles.values())

    def _try(self, label: Label, finder: TileFinder, session: Session) -> None:
        try:
            self._take(label, finder, session)
        except UnknownClasses as error:
            for name in error.names:
                self._result.unknown.setdefault(name, Unknown(label.source, because=error.because)).count += 1
        except StoreUnavailable:
            raise
        except DebrislabError as error:
            self._fail(label.source, error)

    def _fail(self, source: str, error: DebrislabError) -> None:
        self._faults.add(source, error)
        self._result.in_other_folders += isinstance(error, AnotherImage)

    def _take(self, label: Label, finder: TileFinder, session: Session) -> None:
        notes = self._result.notes
        if not label.is_answer and not self._options.as_consensus:
            notes["Merged masks, left out as they are not taken as final (--as-consensus)"] += 1
            return
        person = self._person(label, session)
        try:
            match = finder.match(label)
        except NoSuchTile:
            self._strange.add_unmatched(label)
            if label.image is None or isinstance(label.target, Footprint):
                raise
            if self._options.dry_run:
                self._foresee(label, label.image, person)
                return
            match = finder.whole(add_tile(self._project, label.target[0], label.image, self._splitters))
            notes[_new_tiles(label.image)] += 1
            self._result.events.add(label.image.event)
            with self._project.store.write() as writing:
                self._keep_result(writing, self._result)
        self._strange.add(label, match.choice, person)
        try:
            drawn = label.draw(match.valid)
        except DebrislabError:
            for tile in match.tiles:
                self._arrivals_at(tile).lost_a_label = True
            raise
        if drawn is None:
            return
        for tile, mask in match.share_out(drawn):
            if label.image and label.image.is_test and tile.split is not Split.TEST:
                notes["The paper's test tiles that were ingested before, and are not test tiles here"] += 1
            # A format that names people holds only what they submitted. Others return unopened frames too.
            if not self._options.importer.names_people and is_untouched_prelabel(session, tile, mask):
                notes["Pre-labels that came back untouched, left out as they are a model's work"] += 1
                if label.frame:
                    label.frame.shows_work = False
            else:
                self._keep(tile, mask, label, person, match.choice.by_folder if match.choice else None)

    def _foresee(self, label: Label, image: NewImage, person: str) -> None:
        """Counts a mask whose tile a dry run cannot add."""
        self._result.notes[_new_tiles(image)] += 1
        if (mask := label.draw(image.picture.valid)) is not None:
            self._result.count(person, bool(is_debris(mask).any()))
            self._result.finals += 1

    def _arrivals_at(self, tile: Tile) -> TileArrivals:
        return self._tiles.setdefault(tile.id, TileArrivals(tile.id, tile.content_hash, self._spool))

    def _keep(self, tile: Tile, mask: Mask, label: Label, person: str, by_folder: bool | None) -> None:
        of_tile = self._arrivals_at(tile)
        if len(of_tile.arrivals) >= limits.MAX_LABELS:
            raise DebrislabError(f"Tile {tile.name} has {limits.MAX_LABELS} labels already, the limit.")
        digest, has_debris = mask_digest(mask), bool(is_debris(mask).any())
        if all(earlier.digest != digest for earlier in of_tile.arrivals):
            self._spool.add((tile.id, digest), mask.tobytes())
        of_tile.arrivals.append(
            Arrival(
                label.source,
                person,
                label.is_answer,
                label.is_final,
                has_debris,
                digest,
                label.frame,
                by_folder,
            )
        )

    def _person(self, label: Label, session: Session) -> str:
        """Spelled as the project spells them, or else as at their first label."""
        if label.person is not None:
            name = self._renamed.get(name_key(label.person)) or clean_name(label.person, "person")
            self._result.named_people[label.person] = None
        elif self._options.annotator is not None:
            name = self._options.annotator
        elif not label.is_answer:
            name = self._options.importer.title
        else:
            raise DebrislabError("It does not say who made it. Name the annotator (--annotator).")
        if name_key(name) not in self._people:
            user = find_user(session, name) or find_by_pseudonym(session, name)
            self._people[name_key(name)] = user.name if user else name
            if user is None:
                self._result.new_people.add(name)
        return self._people[name_key(name)]

    def _leave_out_namesakes(self) -> None:
        """Where one label names its image's folder, one that names another folder is for another image."""
        error = AnotherImage(
            "It is for an image in another folder, and the project's image of this name has a label that "
            "names its own."
        )
        confirmed = (one.arrivals for one in self._tiles.values() if any(a.by_folder for a in one.arrivals))
        self._leave_out({one.source: error for own in confirmed for one in own if one.by_folder is False})

    def _leave_out(self, errors: Mapping[str, DebrislabError]) -> None:
        """By the labels' sources."""
        met: dict[str, None] = {}
        for of_tile in self._tiles.values():
            met |= {one.source: None for one in of_tile.arrivals if one.source in errors}
            of_tile.arrivals = [one for one in of_tile.arrivals if one.source not in errors]
        for source in met:
            self._fail(source, errors[source])

    def _check_renames(self) -> None:
        """A slip here would store someone's work under a second name, where it would count twice."""
        named = self._result.named_people
        for theirs in self._options.people:
            if name_key(theirs) not in map(name_key, named):
                raise DebrislabError(
                    f"Nobody in these files is called {theirs!r}, so nothing was imported. "
                    f"They name: {', '.join(named) or 'nobody'}."
                )
        annotator = self._options.annotator
        if named and annotator and name_key(annotator) not in self._people:
            self._result.notes["People that the files name, in place of --annotator (see --person)"] += len(
                named
            )


def _new_tiles(image: NewImage) -> str:
    return f"New {'test ' if image.is_test else ''}tiles of {image.event}"
