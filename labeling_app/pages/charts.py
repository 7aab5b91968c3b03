"""Charts that several pages draw. None needs the internet."""

from collections.abc import Sequence

import altair as alt

from db.counts import MapSquare
from db.vocabulary import TileState

# In the order of the work. The colours are Okabe and Ito's, which colour-blind people can tell apart.
STATE_COLOURS = {
    TileState.COMPLETE: "#009e73",
    TileState.HELD: "#d55e00",
    TileState.PAINTING: "#f0c22e",
    TileState.VOTING: "#56b4e9",
    TileState.EXCLUDED: "#5b6068",
    TileState.POOL: "#c3c8d0",
}
MAP_WIDTH, MAP_HEIGHT = 520, 340


def state_colour(legend: bool = True) -> alt.Color:
    scale = alt.Scale(domain=[state.value for state in STATE_COLOURS], range=list(STATE_COLOURS.values()))
    return alt.Color(
        "state:N", scale=scale, legend=alt.Legend(title=None, orient="bottom") if legend else None
    )


def tile_map(squares: Sequence[MapSquare]) -> alt.Chart:
    """North is up, and the axes count cells. Of several states in a square, the most pressing is on top."""
    pressing = [
        TileState.POOL,
        TileState.EXCLUDED,
        TileState.COMPLETE,
        TileState.VOTING,
        TileState.PAINTING,
        TileState.HELD,
    ]
    rows = [
        {
            "west": square.column,
            "east": square.column + square.cells_a_side,
            "south": square.row,
            "north": square.row + square.cells_a_side,
            "state": square.state.value,
            "tiles": square.tiles,
        }
        for square in sorted(squares, key=lambda square: pressing.index(square.state))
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
