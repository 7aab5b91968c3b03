"""Styles that QGIS loads by itself: from a .qml beside a file, or from a GeoPackage's table of styles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Look:
    """How one row of a legend is drawn. Opacities go from 0 to 255."""

    label: str
    colour: Colour
    fill: int = 130
    outline: int = 255
    millimetres: float = 0.26
    """Of a line or an outline."""


def by_value(field: str, looks: Mapping[str, Look], *, lines: bool = False) -> str:
    rows = [{"value": value} for value in looks]
    return _vector("categorizedSymbol", field, ("categories", "category"), rows, list(looks.values()), lines)


def by_range(field: str, looks: Mapping[tuple[float, float], Look]) -> str:
    """A feature outside every range is not drawn."""
    rows = [{"lower": str(lower), "upper": str(upper)} for lower, upper in looks]
    return _vector("graduatedSymbol", field, ("ranges", "range"), rows, list(looks.values()), lines=False)


def by_pixel_value(looks: Mapping[int, Look]) -> str:
    """Any other value is clear."""
    root = _root()
    renderer = SubElement(SubElement(root, "pipe"), "rasterrenderer", type="paletted", band="1", opacity="1")
    palette = SubElement(renderer, "colorPalette")
    for value, look in looks.items():
        colour = f"#{bytes(look.colour).hex()}"
        SubElement(
            palette, "paletteEntry", value=str(value), label=look.label, color=colour, alpha=str(look.fill)
        )
    return _text(root)


def _vector(
    kind: str,
    field: str,
    tags: tuple[str, str],
    rows: Sequence[dict[str, str]],
    looks: Sequence[Look],
    lines: bool,
) -> str:
    root = _root()
    renderer = SubElement(root, "renderer-v2", type=kind, attr=field)
    legend, symbols = SubElement(renderer, tags[0]), SubElement(renderer, "symbols")
    for number, (row, look) in enumerate(zip(rows, looks, strict=True)):
        SubElement(legend, tags[1], row, label=look.label, symbol=str(number), render="true")
        symbol = SubElement(symbols, "symbol", type="line" if lines else "fill", name=str(number))
        layer = SubElement(symbol, "layer", {"class": "SimpleLine" if lines else "SimpleFill"}, enabled="1")
        options = SubElement(layer, "Option", type="Map")
        fill, outline = (",".join(map(str, (*look.colour, alpha))) for alpha in (look.fill, look.outline))
        stroke = "line" if lines else "outline"
        values = {f"{stroke}_color": outline, f"{stroke}_width": str(look.millimetres)}
        for name, value in (values if lines else values | {"color": fill}).items():
            SubElement(options, "Option", type="QString", name=name, value=value)
    return _text(root)


def _root() -> Element:
    return Element("qgis", version="3.22.0", styleCategories="Symbology")


def _text(root: Element) -> str:
    indent(root)
    return f"{tostring(root, encoding='unicode')}\n"
