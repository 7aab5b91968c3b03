import pytest
from hypothesis import given
from hypothesis import strategies as st

from imagery.files.names import MAX_NAME_BYTES, DistinctNames, safe_file_name
from imagery.files.spreadsheet import as_text_cell, from_text_cell


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Fort Myers, día 2 (東).v1", "Fort Myers, día 2 (東).v1"),
        ("Jose\u0301", "José"),
        ("..", "__"),
        ("a\\b/c?\n", "a_b_c__"),
        ("com1.txt", "_com1.txt"),
        ("console", "console"),
        ("end. ", "end._"),
    ],
)
def test_safe_file_names(text, name):
    assert safe_file_name(text) == name


@given(st.text(), st.integers(1, 60))
def test_a_safe_name_is_short_and_stays_as_it_is(text, repeats):
    name = safe_file_name(text * repeats)
    assert 0 < len(name.encode()) <= MAX_NAME_BYTES
    assert safe_file_name(name) == name


def test_long_names_stay_distinct():
    names = DistinctNames()
    assert len({names.claim("é" * 200) for _ in range(3)}) == 3


@given(st.text("'=+-@\t a1"))
def test_text_cells_are_no_formulas_and_round_trip(text):
    assert not as_text_cell(text).lstrip(" ").startswith(("=", "+", "-", "@"))
    assert from_text_cell(as_text_cell(text)) == text
