"""Scattered fragments, piles and wrack lines, drawn together with their true classes."""

import numpy as np
from numpy.random import Generator

from consensus.classes import HIGH, LOW
from imagery.scene.canvas import Canvas
from imagery.scene.plan import Plan
from imagery.scene.shapes import Frame, Points, blob

MATERIALS = np.array(
    [
        (196, 172, 134),  # lumber
        (170, 144, 110),
        (140, 120, 98),
        (228, 226, 218),  # siding
        (200, 200, 196),
        (132, 132, 134),  # shingles
        (80, 76, 74),
        (156, 98, 80),  # brick
        (204, 160, 152),  # insulation
        (92, 130, 166),  # tarpaulin
    ]
)
MATERIAL_SHARES = (0.22, 0.18, 0.12, 0.15, 0.11, 0.1, 0.06, 0.025, 0.02, 0.015)
PILE_SHADE = (84, 74, 64)
PIECES_PER_SQUARE_METER = 4.5
LABEL_MARGIN = 0.3
"""Metres by which the true mask is wider than a fragment, as a careful outline would be."""
_UNIT_BOX = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def draw_debris(canvas: Canvas, rng: Generator, plan: Plan, wrecks: list[Frame]) -> None:
    downwind = plan.shore.angle - np.pi / 2 + rng.uniform(0.3, 0.6)
    piles: list[tuple[Frame, float, float]] = []
    for wreck in wrecks:
        heap = Frame(wreck.origin, downwind + rng.normal(0, 0.5)).moved(rng.uniform(2, 6), rng.normal(0, 2))
        piles.append((heap, rng.uniform(10, 18), rng.uniform(7, 11)))
        _scatter(canvas, rng, plan, Frame(wreck.origin, downwind).moved(10, 0), (8, 4.5), 170)
    for centre in plan.hit_centres:
        for _ in range(rng.integers(2, 4)):
            spot = Frame(centre + rng.uniform(-15, 15, 2), downwind + rng.normal(0, 0.7))
            _scatter(
                canvas, rng, plan, spot, (rng.uniform(3, 6), rng.uniform(1.5, 3)), int(rng.integers(35, 90))
            )
            if rng.random() < 0.22:
                piles.append((spot, rng.uniform(5, 9), rng.uniform(3, 6)))
    for spot in _wrack_lines(rng, plan):
        _scatter(canvas, rng, plan, spot, (3, 1.6), 26)
        if rng.random() < 0.7:
            piles.append((spot, rng.uniform(7, 11), rng.uniform(2, 4.5)))
    # Piles come last, so that they lie over scattered pieces in the picture and in the mask.
    for frame, length, width in piles:
        outline = blob(rng, frame, length, width)
        if plan.damage_depth(outline).min() > 2 and not _on_a_roof(canvas, frame.origin):
            _pile(canvas, rng, frame.origin, outline, area=np.pi * length * width / 4)


def _wrack_lines(rng: Generator, plan: Plan) -> list[Frame]:
    """Spots along the wavy lines where the water dropped its load."""
    u = np.arange(-plan.reach, plan.reach, 6.0)
    spots: list[Frame] = []
    for inland in (plan.beach_width * 0.75, plan.beach_width + 47):
        v = inland + 3.5 * np.sin(u / 23 + rng.uniform(0, 7)) + 1.5 * np.sin(u / 8)
        present = np.sin(u / 31 + rng.uniform(0, 7)) > -0.4
        spots += map(plan.shore.moved, u[present], v[present], -np.gradient(v, u)[present])
    return [spot for spot in spots if plan.shows(spot.origin)]


def _scatter(
    canvas: Canvas, rng: Generator, plan: Plan, frame: Frame, spread: tuple[float, float], count: int
) -> None:
    centres = frame.at(rng.normal(0, spread, (count, 2)))
    centres = centres[plan.damage_depth(centres) > rng.uniform(3, 8, count)]
    centres = centres[[not _on_a_roof(canvas, centre) for centre in centres]]
    canvas.label(_draw_pieces(canvas, rng, centres, np.zeros(len(centres)), LABEL_MARGIN), LOW)


def _pile(canvas: Canvas, rng: Generator, middle: Points, outline: Points, area: float) -> None:
    canvas.fill(middle + 0.92 * (outline - middle), PILE_SHADE, 0.1)
    canvas.label(outline[None], HIGH)
    count = int(area * min(PIECES_PER_SQUARE_METER, canvas.scale))
    outwards = np.sqrt(rng.random(count))
    centres = (
        middle + outwards[:, None] * (rng.choice(outline, count) - middle) + rng.normal(0, 0.2, (count, 2))
    )
    canvas.label(_draw_pieces(canvas, rng, centres, 1.2 * (1 - outwards), 0), HIGH)


def _draw_pieces(canvas: Canvas, rng: Generator, centres: Points, base: Points, margin: float) -> Points:
    """Draws planks, scraps and sheets at height `base`, and returns their outlines grown by `margin`."""
    count = len(centres)
    kind = rng.choice(3, count, p=(0.52, 0.4, 0.08))
    sizes = np.array([(2.2, 0.12), (0.6, 0.35), (1.7, 0.95)])[kind] * rng.uniform(0.45, 1.35, (count, 2))
    # Pillow paints every pixel that an outline touches, which would fatten thin pieces.
    drawn = np.maximum(sizes - 0.7 / canvas.scale, 0.01)
    corners = _UNIT_BOX + rng.normal(0, 0.07, (count, 4, 2))
    turns = np.exp(1j * rng.uniform(0, np.pi, (count, 1)))

    def outlines(extents: Points) -> Points:
        turned = (corners * extents[:, None]) @ np.array([1, 1j]) * turns
        return np.stack([centres[:, :1] + turned.real, centres[:, 1:] + turned.imag], axis=-1)

    colours = rng.choice(MATERIALS, count, p=MATERIAL_SHARES) * rng.uniform(0.88, 1.12, (count, 1))
    canvas.fill_many(outlines(drawn), colours, base + rng.uniform(0.25, 0.7, count))
    return outlines(drawn + 2 * margin)


def _on_a_roof(canvas: Canvas, point: Points) -> bool:
    return canvas.height_at(point) > 3
