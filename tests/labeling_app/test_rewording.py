"""No flag, command or folder of the server's reaches a browser."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

from debrislab.messages.browser import for_browser, reworded
from debrislab.messages.phrases import PHRASES
from debrislab.transfer.importing.uploads import LabelUpload
from tests.projects import make_project

ROOT = Path(__file__).parents[2]
OF_A_TERMINAL = re.compile(r"(?<![^\s(])(?<!var\()--[a-z]|`debrislab |pip install|\sDEBRISLAB_[A-Z]")
# What no page or job of a page can meet, by words that it holds.
ONLY_IN_A_TERMINAL = [
    *("Choose another with --port", "another --folder", "`debrislab init`", "createdb", "psycopg[binary]"),
    # The Map page gives the scale, always overwrites, and uses no cluster.
    *("Give the side of one", "--overwrite", "another --tile-meters", "another --bbox", "--scheduler"),
]
SHOWN_ON_PURPOSE = "`debrislab restore FILE PROJECT`"
"""No browser can restore."""


def texts_in(node):
    """Strings but docstrings, with "7" for each value."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "7" for part in node.values)
        parts = [part for part in node.values if not isinstance(part, ast.Constant)]
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
        parts = []
    else:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        parts = [] if is_docstring else ast.iter_child_nodes(node)
    for part in parts:
        yield from texts_in(part)


@cache
def source_texts():
    packages = ("consensus", "imagery", "db", "training", "debrislab", "labeling_app")
    files = [path.relative_to(ROOT) for package in packages for path in (ROOT / package).rglob("*.py")]
    return [
        (file, text)
        for file in files
        if "cli" not in file.parts and file.name not in ("phrases.py", "calling.py")
        for text in texts_in(ast.parse((ROOT / file).read_text(encoding="utf-8")))
    ]


def test_each_message_that_names_a_flag_or_command_has_a_wording_for_the_browser():
    """If this fails, add a row to debrislab/messages/phrases.py. A page's own text is not reworded."""
    unworded = []
    for file, text in source_texts():
        shown = text if "pages" in file.parts else reworded(text, lambda phrase: phrase.browser)
        if OF_A_TERMINAL.search(shown.replace(SHOWN_ON_PURPOSE, "")):
            unworded += [] if any(words in text for words in ONLY_IN_A_TERMINAL) else [f"{file}: {text}"]
    assert unworded == []


def test_each_row_is_of_a_message_and_names_fields_that_pages_have():
    everything = "\n".join(text for _, text in source_texts())
    labels = [text.strip("*") for file, text in source_texts() if "pages" in file.parts]
    for phrase in PHRASES:
        assert phrase.command.format(7, 7) in everything
        for field in re.findall(r'"(.+?)"', phrase.browser):
            assert any(label.partition(",")[0] == field for label in labels), field
    assert [words for words in ONLY_IN_A_TERMINAL if words not in everything] == []


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drive")
    return make_project(
        folder / "surveys" / "ian (2)", tiles=0, server={"imagery_folder": str(folder / "surveys")}
    )


def test_files_are_named_as_the_pages_list_them(project):
    labels = LabelUpload(project, "2026-01-01-0123abcd").files_folder
    for said, shown in {
        f"{project.folder}/uploads/one/a.tif is cut.": "uploads/one/a.tif is cut.",
        f"{project.folder.parent}/day 1/a.tif, and {labels}/b.zip": "imagery/day 1/a.tif, and b.zip",
        f"No such file: '{project.folder}/tiles/a.png'": "No such file: 'tiles/a.png'",
        f"The disk that holds {project.folder} is full.": "The disk that holds the project is full.",
        f"{project.folder}-old/a.tif": "imagery/ian (2)-old/a.tif",
        f'File "{ROOT}/db/engines/store.py", line 3': 'File "db/engines/store.py", line 3',
    }.items():
        assert for_browser(project, said) == shown


@pytest.mark.parametrize(
    "typed", ["--bbox", "a --crs b.tif", "`debrislab check`", "{0} \\1", "/mnt/imports/a/b"]
)
def test_what_users_typed_stays_as_it_is(project, typed):
    assert for_browser(project, f"Disabled {typed}.") == f"Disabled {typed}."
    said = f"--bbox {typed!r} is not four numbers."
    assert for_browser(project, said) == f"The area {typed!r} is not four numbers."
