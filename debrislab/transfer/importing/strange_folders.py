"""Folders of labels that their images were not ingested from.

One may be a renamed copy, or another place whose photos have the same names. Many names do not coincide by
chance, so the folder's other labels tell which.
"""

from collections import defaultdict

from db.engines.store import Session
from db.people.accounts import list_users
from debrislab.transfer.importing.namesakes import AnotherImage, Choice, endings, in_another_folder
from debrislab.transfer.importing.naming import Candidate
from debrislab.transfer.naming import words_of
from imagery.label_formats.folders import Folder
from imagery.label_formats.interface import Label

FEWEST_OF_A_COPY = 3


class StrangeFolders:
    def __init__(self) -> None:
        self._matched: dict[Folder | None, set[object]] = defaultdict(set)
        self._unmatched: dict[Folder | None, set[object]] = defaultdict(set)
        self._by_name_alone: dict[Folder, dict[str, Candidate]] = defaultdict(dict)
        self._people: set[str] = set()

    def add_unmatched(self, label: Label) -> None:
        self._unmatched[label.place.sorted_into].add(label.target)

    def add(self, label: Label, choice: Choice | None, person: str) -> None:
        self._matched[label.place.sorted_into].add(label.target)
        self._people.add(person)
        if choice and choice.strange_folder:
            self._by_name_alone[choice.strange_folder][label.source] = choice.image

    def doubted(self, session: Session) -> dict[str, AnotherImage]:
        """By the labels' sources. A folder that is named after a person is no place."""
        people = [*self._people, *(name for one in list_users(session) for name in (one.name, one.pseudonym))]
        of_people = words_of(people)
        return {
            source: in_another_folder(folder, endings(session, [image]))
            for folder, images in self._by_name_alone.items()
            if not (self._is_a_copy(folder) or of_people & words_of([folder.name]))
            for source, image in images.items()
        }

    def _is_a_copy(self, folder: Folder) -> bool:
        return len(self._matched[folder]) >= max(FEWEST_OF_A_COPY, len(self._unmatched[folder]) + 1)
