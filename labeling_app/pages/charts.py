"""Charts that several pages draw. None needs the internet."""

from collections.abc import Sequence

import altair as alt

from db.schema.vocabulary import TileState
from db.statistics.counts import MapSquare
from labeling_app.pages.downloads import Rows

# In the order of the work. The colours are Okabe and Ito's, which colour-blind people can tell apart.
STATE_COLOURS = {
    TileState.COMPLETE: "#009e73",
    TileState.HELD: "#d55e00",
    TileState.PAINTING: "#f0c22e",
    TileState.VOTING: "#56b4e9",
    TileState.EXCLUDED: "#5b6068",
    TileState.POOL: "#c3c8d0",
}
MAP_WIDTH, MAP_HEIGHT = 460, 340
BAR_STEP = 34
PAIR = ["#0072b2", "#e69f00"]
_OWN_HEIGHT = alt.AutoSizeParams(type="fit-x", contains="padding")


def state_colour(legend: bool = True) -> alt.Color:
    scale = alt.Scale(domain=[state.value for state in STATE_COLOURS], range=list(STATE_COLOURS.values()))
    return alt.Color(
        "state:N", scale=scale, legend=alt.Legend(title=None, orient="bottom") if legend else None
    )


def tile_map(squares: Sequence[MapSquare]) -> alt.Chart:
    """North is up, and the axes count cells. A square shows its most pressing or commonest state."""
    pressing = {TileState.VOTING: 1, TileState.PAINTING: 2, TileState.HELD: 3}
    rows = [
        {
            "west": square.column,
            "east": square.column + square.cells_a_side,
            "south": square.row,
            "north": square.row + square.cells_a_side,
            "state": square.state.value,
            "tiles": square.tiles,
        }
        for square in sorted(squares, key=lambda square: (pressing.get(square.state, 0), square.tiles))
    ]
    side = squares[0].cells_a_side
    west, east = min(s.column for s in squares), max(s.column for s in squares) + side
    south, north = min(s.row for s in squares), max(s.row for s in squares) + side
    pixels_per_cell = min(MAP_WIDTH / (east - west), MAP_HEIGHT / (north - south))
    chart: alt.Chart = (
        alt.Chart(alt.InlineData(rows))
        .mark_rect(stroke="#8884", strokeWidth=0.5)
        .encode(
            x=alt.X("west:Q", scale=alt.Scale(domain=[west, east], nice=False, zero=False), axis=None),
            x2="east:Q",
            y=alt.Y("south:Q", scale=alt.Scale(domain=[south, north], nice=False, zero=False), axis=None),
            y2="north:Q",
            color=state_colour(),
            tooltip=["state:N", "tiles:Q"],
        )
        .properties(
            width=round(pixels_per_cell * (east - west)),
            height=round(pixels_per_cell * (north - south)),
            autosize=alt.AutoSizeParams(type="pad"),
        )
    )
    return chart


def progress_bars(rows: Rows, by: str) -> alt.Chart:
    """Tiles by state, one bar for each value of `by`. Rows have `by`, "state" and "tiles"."""
    order = list(STATE_COLOURS)
    ranked = [{**row, "rank": order.index(TileState(str(row["state"])))} for row in rows]
    chart: alt.Chart = (
        alt.Chart(alt.InlineData(ranked))
        .mark_bar()
        .encode(
            x=alt.X("tiles:Q", title=None),
            y=alt.Y(f"{by}:N", title=None, sort=None),
            color=state_colour(legend=False),
            order="rank:Q",
            tooltip=[f"{by}:N", "state:N", "tiles:Q"],
        )
        .properties(height=alt.Step(BAR_STEP - 8), autosize=_OWN_HEIGHT)
    )
    return chart


def named_bars(rows: Rows, measures: Sequence[str], number_format: str = "~s") -> alt.Chart:
    """Rows have "name" and the `measures`, which are drawn side by side. Unknown values are left out."""
    bars = [
        {"name": row["name"], "measure": measure, "value": row[measure]}
        for row in rows
        for measure in measures
        if row[measure] is not None
    ]
    legend = alt.Legend(title=None, orient="top", labelLimit=260) if len(measures) > 1 else None
    chart: alt.Chart = (
        alt.Chart(alt.InlineData(bars))
        .mark_bar()
        .encode(
            x=alt.X("value:Q", title=None, axis=alt.Axis(format=number_format, tickCount=5)),
            y=alt.Y("name:N", title=None, sort=None, axis=alt.Axis(labelLimit=180)),
            yOffset=alt.YOffset("measure:N", sort=list(measures)),
            color=alt.Color("measure:N", scale=alt.Scale(domain=list(measures), range=PAIR), legend=legend),
            tooltip=["name:N", "measure:N", alt.Tooltip("value:Q", format=number_format)],
        )
        .properties(height=alt.Step(BAR_STEP, **{"for": "position"}), autosize=_OWN_HEIGHT)
    )
    return chart
