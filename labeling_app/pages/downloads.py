"""Every chart's table, as a CSV file that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from imagery.files.spreadsheet import as_text_cell

Rows = Sequence[Mapping[str, object]]


def csv_bytes(rows: Rows) -> bytes:
    text = io.StringIO()
    if rows:
        writer = csv.DictWriter(text, list(rows[0]))
        writer.writeheader()
        writer.writerows(
            {key: as_text_cell(cell) if isinstance(cell, str) else cell for key, cell in row.items()}
            for row in rows
        )
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel reads accents wrongly.


def offer_csv(name: str, rows: Rows | Callable[[], Rows], label: str = "CSV") -> None:
    """The file is made when it is asked for."""
    st.download_button(
        label,
        lambda: csv_bytes(rows() if callable(rows) else rows),
        f"{name}.csv",
        "text/csv",
        key=f"csv-{name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def chart_heading(title: str, name: str, rows: Rows | Callable[[], Rows], caption: str = "") -> None:
    with st.container(gap=None):
        with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
            st.markdown(f"**{title}**", width="content")
            offer_csv(name, rows)
        if caption:
            st.caption(caption)
