"""A figure of the Map page, with what qualifies it."""

from streamlit.delta_generator import DeltaGenerator


def show_figure(column: DeltaGenerator, name: str, figure: str, remark: str) -> None:
    together = column.container(gap=None)
    together.metric(name, figure)
    together.caption(remark)
