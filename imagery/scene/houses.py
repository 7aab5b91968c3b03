"""What stands on a lot: a house, whole or down to its slab, a pool and cars."""

import numpy as np
from numpy.random import Generator

from imagery.scene.canvas import SUN, Canvas
from imagery.scene.shapes import Frame

ROOFS = np.array(
    [
        (112, 110, 108),
        (84, 84, 88),
        (140, 136, 130),
        (130, 112, 96),
        (104, 88, 76),
        (196, 200, 202),
        (176, 180, 180),
        (156, 98, 78),
        (92, 118, 112),
        (106, 122, 140),
    ]
)
CARS = np.array(
    [(232, 232, 230), (176, 180, 184), (44, 46, 52), (150, 44, 42), (54, 76, 122), (222, 220, 212)]
)
CONCRETE = np.array((190, 185, 174))


def draw_house(canvas: Canvas, rng: Generator, frame: Frame, length: float, width: float) -> None:
    colour = rng.choice(ROOFS) + rng.normal(0, 5)
    height, hipped = rng.uniform(3.4, 5.5), rng.random() < 0.65
    for side in (-1, 1):
        if rng.random() < 0.55:
            wing_width = width * rng.uniform(0.55, 0.75)
            wing = frame.moved(rng.choice([-1, 1]) * (length - wing_width) / 2, side * width / 2, np.pi / 2)
            _draw_roof(canvas, wing, width * rng.uniform(0.7, 0.95), wing_width, colour, height - 0.2, hipped)
    _draw_roof(canvas, frame, length, width, colour, height, hipped)
    for u, v in rng.uniform(-0.3, 0.3, (3, 2)) * (length, width):
        canvas.fill(frame.moved(u, v).centred(0.4, 0.4), colour * rng.choice([0.6, 1.3]), height + 0.4)


def draw_slab(canvas: Canvas, rng: Generator, frame: Frame, length: float, width: float) -> None:
    """The floor of a house that is gone, with the marks of its rooms, and perhaps an end of its roof."""
    canvas.fill(frame.centred(length, width), CONCRETE * rng.uniform(0.85, 1), 0.3)
    for u, v in rng.uniform(-0.28, 0.28, (4, 2)) * (length, width):
        room = frame.moved(u, v).centred(length * 0.4, width * 0.4)
        canvas.fill(room, (*rng.choice(ROOFS[:5]), 70))
        canvas.stroke(room, (226, 222, 212), 0.12)
    if rng.random() < 0.55:
        remnant = frame.moved(rng.choice([-0.3, 0.3]) * length, 0, rng.normal(0, 0.15))
        _draw_roof(canvas, remnant, length * 0.45, width, rng.choice(ROOFS), 2.6, hipped=False)


def draw_pool(canvas: Canvas, rng: Generator, frame: Frame, *, flooded: bool) -> None:
    length, width = rng.uniform(5, 7.5), rng.uniform(2.8, 3.6)
    canvas.fill(frame.centred(length + 2.4, width + 2), CONCRETE * 1.08, 0.4)
    canvas.fill(frame.centred(length, width), (82, 96, 72) if flooded else (88, 164, 176), 0)


def draw_car(canvas: Canvas, rng: Generator, frame: Frame) -> None:
    colour = rng.choice(CARS)
    side = [(-2.25, 0.6), (-2, 0.88), (1.8, 0.88), (2.25, 0.5)]
    canvas.fill(frame.at(side + [(u, -v) for u, v in reversed(side)]), colour, 1.3)
    canvas.fill(frame.box(-1.6, -0.68, 1.05, 0.68), (42, 50, 58))
    canvas.fill(frame.box(-1.1, -0.62, 0.35, 0.62), colour * 1.08)


def _draw_roof(
    canvas: Canvas, frame: Frame, length: float, width: float, colour: np.ndarray, height: float, hipped: bool
) -> None:
    """Four faces, each as bright as it is turned to the sun. A gable's two ends have no area."""
    u, v = length / 2, width / 2
    ridge = max(0, u - v) if hipped else u
    canvas.fill(frame.centred(length + 0.3, width + 0.3), colour * 1.15, height)
    for sign in (-1, 1):
        end = [(sign * u, -v), (sign * u, v), (sign * ridge, 0)]
        slope = [(-u, sign * v), (u, sign * v), (ridge, 0), (-ridge, 0)]
        for face, outwards in ((end, (sign, 0)), (slope, (0, sign))):
            canvas.fill(frame.at(face), colour * (1 + 0.22 * (frame.at(outwards) - frame.origin) @ SUN))
        canvas.stroke(frame.at([end[0], end[2], end[1]]), (235, 235, 230, 50), 0.2)
    for seam in np.arange(-ridge, ridge, 0.7):
        canvas.stroke(frame.at([(seam, -v), (seam, v)]), (0, 0, 0, 22), 0.1)
    canvas.stroke(frame.at([(-ridge, 0), (ridge, 0)]), (235, 235, 230, 70), 0.2)
