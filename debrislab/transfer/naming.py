"""How people appear in an export: under their pseudonyms, and nowhere in the text that it quotes."""

import re
import unicodedata
from collections.abc import Iterable

from db.engines.store import Session
from db.people.accounts import list_users
from db.schema.tables import User
from db.tiles.events import list_events
from debrislab.project.opening import OpenProject
from imagery.label_formats.paper import AUTHORS

WITHHELD = "(name)"
"""Not a pseudonym, since the words around it could tell whose that is."""
SHORTEST_WORD = 2
_WORD = re.compile(r"[^\W\d_]+")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(\.[\w-]+)+")
_JOINED_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])")
_IN_MADE_UP_NAMES = {"annotator", "label", "studio", "user", "lead", "team"}
"""Words of such names as "Label Studio user 3", which tell of nobody."""
_ALSO_ORDINARY = frozenset(
    re.findall(
        r"\w+",
        "an do so he my no to in on or of the may will mark low high long short small little white black "
        "brown green gray grey wood woods stone rock sand field fields house park hill lake river storm van",
    )
)
"""Names that guidelines also use as words. In lower case they stay: a gap there would give the name away."""


def pseudonym_key(project: OpenProject) -> dict[str, str]:
    with project.store.read() as session:
        return {user.pseudonym: user.name for user in list_users(session)}


class Naming:
    """With `names`, everything stays as it is."""

    def __init__(self, session: Session, names: bool) -> None:
        self.names = names
        hidden = [] if names else [user.name for user in list_users(session) if user.name != AUTHORS]
        own_parts = [name.partition("@")[0] for name in hidden]
        # Storms have first names too, and hiding a storm's would tell that someone shares it.
        storms = words_of(event.name for event in list_events(session))
        words = words_of(own_parts) - _IN_MADE_UP_NAMES - storms
        self._words = {word for word in words if len(word) >= SHORTEST_WORD}
        self._words |= {
            _plain("".join(_WORD.findall(name))) for name in own_parts if len(words_of([name])) > 1
        }
        # These are written without spaces, so a name is no word of its own there.
        self._unspaced = [
            word for word in sorted(self._words) if unicodedata.east_asian_width(word[0]) == "W"
        ]

    def of(self, user: User) -> str:
        """The authors of a public dataset keep their credit."""
        return user.name if self.names or user.name == AUTHORS else user.pseudonym

    def is_in(self, label: str) -> bool:
        """Whether the name of a file, flight or tile holds a person's."""
        return bool(self._words & words_of([label])) or any(word in label for word in self._unspaced)

    def withheld_from(self, text: str) -> tuple[str, int]:
        """The text without e-mail addresses or any word of a person's name, and how many were taken out."""
        if self.names:
            return text, 0
        rest = _EMAIL.sub(WITHHELD, unicodedata.normalize("NFC", text))
        rest = _WORD.sub(self._unless_a_name, rest)
        for word in self._unspaced:
            rest = rest.replace(word, WITHHELD)
        return rest, rest.count(WITHHELD) - text.count(WITHHELD)

    def _unless_a_name(self, found: re.Match[str]) -> str:
        word = found[0]
        return WITHHELD if word not in _ALSO_ORDINARY and words_of([word]) & self._words else word


def words_of(texts: Iterable[str]) -> set[str]:
    """
    >>> sorted(words_of(["José-María_02", "flownByAna"]))
    ['ana', 'by', 'flown', 'jose', 'maria']
    """
    return {word for text in texts for word in _WORD.findall(_plain(_JOINED_WORDS.sub(" ", text)))}


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.casefold())
    return unicodedata.normalize("NFC", "".join(one for one in letters if not unicodedata.combining(one)))
