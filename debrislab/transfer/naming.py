"""How people appear in an export: under their pseudonyms, and in no name or text that it quotes."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import partial
from itertools import pairwise

from db.engines.store import Session
from db.people.accounts import list_users
from db.schema.tables import Event, Flight, Tile, User
from db.tiles.events import list_events
from debrislab.project.opening import OpenProject
from debrislab.transfer.stand_ins import PREFIX, stand_in, tile_stand_in
from imagery.label_formats.paper import AUTHORS

WITHHELD = "(name)"
"""Not a pseudonym, since the words around it could tell whose that is."""
MOST_QUOTED = 3
SHORTEST_WORD = 2
SHORTEST_INSIDE = 5
"""A name of this many letters is found within a word too, as in a login."""
_WORD = re.compile(r"[^\W\d_]+")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(\.[\w-]+)+")
_JOINED_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])")
_STROKED = str.maketrans("łŁøØđĐı", "lLoOdDi")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"})
_KINDS_OF_STORM = {"hurricane", "typhoon", "cyclone", "storm"}
_MOMENTS = {"pre", "post", "before", "after"}
_IN_MADE_UP_NAMES = {"annotator", "label", "studio", "user", "lead", "team", "first", "flight"}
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
        spellings = [_words_in(one) for name in own_parts for one in (name, name.translate(_UMLAUTS))]
        # Storms have first names too, and hiding a storm's would tell that someone shares it.
        storms = _storms(event.name for event in list_events(session))
        storms -= {word for words in spellings for word in words[1:]}
        words = {word for words in spellings for word in words} - _IN_MADE_UP_NAMES - storms
        self._words = {word for word in words if len(word) >= SHORTEST_WORD}
        self._words |= {"".join(words) for words in spellings if len(words) > 1}
        self._long_words = [word for word in self._words - _ALSO_ORDINARY if len(word) >= SHORTEST_INSIDE]
        # Scripts without capitals join a name to its neighbours, or break it up with their vowel signs.
        parts = {part for name in own_parts for part in re.split(r"[\s\d_.,-]+", name)}
        self._unspaced = sorted(
            part for part in parts if len(part) >= SHORTEST_WORD and unicodedata.category(part[0]) == "Lo"
        )
        self._replaced: dict[str, None] = {}

    def of(self, user: User) -> str:
        """The authors of a public dataset keep their credit."""
        return user.name if self.names or user.name == AUTHORS else user.pseudonym

    def of_imagery(self, named: Event | Flight) -> str:
        return stand_in(named) if self._withholds(named.name) else named.name

    def of_tile(self, tile: Tile, name: str) -> str:
        """`name` is what the format would call it."""
        is_withheld = self._withholds(tile.stem)
        return tile_stand_in(tile.flight_id, tile.origin, tile.content_hash) if is_withheld else name

    def notes(self) -> tuple[str, ...]:
        """For whoever exports, after the last tile."""
        more = " and others" if len(self._replaced) > MOST_QUOTED else ""
        note = (
            f"These seem to hold a person's name, so the export calls them {PREFIX}..., under which labels "
            f"come back too: {', '.join(list(self._replaced)[:MOST_QUOTED])}{more}."
        )
        return (note,) if self._replaced else ()

    def _withholds(self, label: str) -> bool:
        if is_in := self.withheld_from(label, is_prose=False)[1] > 0:
            self._replaced[label] = None
        return is_in

    def _holds_a_name(self, text: str) -> bool:
        words = _words_in(text)
        joined = (name in word for word in words for name in self._long_words)
        return not self._words.isdisjoint(words) or any(joined)

    def withheld_from(self, text: str, *, is_prose: bool = True) -> tuple[str, int]:
        """The text without e-mail addresses or any word of a person's name, and how many were taken out."""
        if self.names:
            return text, 0
        rest = _EMAIL.sub(WITHHELD, unicodedata.normalize("NFC", text))
        rest = _WORD.sub(partial(self._unless_a_name, _ALSO_ORDINARY if is_prose else ()), rest)
        for word in self._unspaced:
            rest = rest.replace(word, WITHHELD)
        return rest, rest.count(WITHHELD) - text.count(WITHHELD)

    def _unless_a_name(self, spared: Collection[str], found: re.Match[str]) -> str:
        word = found[0]
        return WITHHELD if word not in spared and self._holds_a_name(word) else word


def _storms(events: Iterable[str]) -> set[str]:
    """
    >>> sorted(_storms(["Ian 2022", "Hurricane Ida, Grand Isle", "maria-post", "Zoe's drone"]))
    ['ian', 'ida', 'maria']
    """
    storms = set()
    for words in map(_words_in, events):
        storms |= {word for kind, word in pairwise(words) if kind in _KINDS_OF_STORM}
        if len(own := set(words) - _KINDS_OF_STORM - _MOMENTS) == 1:
            storms |= own
    return storms


def words_of(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _words_in(text)}


def _words_in(text: str) -> list[str]:
    """
    >>> _words_in("José-María_02 flownByŁukasz")
    ['jose', 'maria', 'flown', 'by', 'lukasz']
    """
    return _WORD.findall(_JOINED_WORDS.sub(" ", _plain(text)).casefold())


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.translate(_STROKED))
    return unicodedata.normalize("NFC", "".join(one for one in letters if not unicodedata.combining(one)))
