"""A message, as someone reads it who gave no command."""

import os
import re
import sysconfig
from collections.abc import Callable
from functools import partial
from pathlib import Path

from debrislab.ingest.imagery_folder import imagery_roots
from debrislab.messages.phrases import PHRASES, Phrase
from debrislab.project.opening import OpenProject

_VALUE = re.compile(r"\{\d\}")
_PATTERNS = [
    (re.compile("(.{1,500}?)".join(map(re.escape, _VALUE.split(phrase.command)))), phrase)
    for phrase in PHRASES
]
_SEPARATOR = re.escape(os.sep)
_PATH_BEGINS, _PATH_ENDS = r"""(?<![^\s'"`(])""", r"""(?=[.,:;)'"]*(?:\s|$))"""
_UPLOADED_LABELS = rf"imports{_SEPARATOR}[-\w]+{_SEPARATOR}(?:files{_SEPARATOR})?"


def reworded(text: str, wording: Callable[[Phrase], str]) -> str:
    """`wording` picks what to say for each phrase, with its values as `{0}` and `{1}`.

    >>> reworded("--crs 'a --gsd' is not a map coordinate system.", lambda phrase: phrase.browser)
    "The CRS 'a --gsd' is not a map coordinate system."
    """
    for pattern, phrase in _PATTERNS:
        text = pattern.sub(partial(_with_values, wording(phrase)), text)
    return text


def _with_values(words: str, found: re.Match[str]) -> str:
    return words.format(*found.groups())


def for_browser(project: OpenProject, text: str) -> str:
    """It names the page's own fields, and files as the page lists them."""
    text = reworded(text, lambda phrase: phrase.browser)
    for folder, prefix, name in _known_folders(project):
        begins = _PATH_BEGINS + re.escape(str(folder))
        uploaded = f"(?:{_UPLOADED_LABELS})?" if folder == project.folder else ""
        text = re.sub(f"{begins}{_SEPARATOR}{uploaded}", prefix, text)
        text = re.sub(begins + _PATH_ENDS, name, text)
    return text


def _known_folders(project: OpenProject) -> list[tuple[Path, str, str]]:
    """Each with what stands before the paths in it, and its own name. The innermost come first."""
    imagery = imagery_roots(project)["imagery"]
    folders = [
        (project.folder, "", "the project"),
        *((path, "imagery/", "imagery/") for path in (imagery, imagery.resolve())),
        # A log's traceback names these two.
        (Path(__file__).parents[2], "", "debrislab"),
        (Path(sysconfig.get_path("purelib")), "", "debrislab"),
        (Path(os.path.expanduser("~")), "~/", "~"),  # noqa: PTH111 (Path's own raises if there is none.)
    ]
    return sorted((one for one in folders if one[0].name), key=lambda one: -len(one[0].parts))
