"""Streets along the shore, and the lots between them."""

from dataclasses import dataclass, field
from itertools import pairwise, product

import numpy as np
from numpy.random import Generator
from PIL import Image

from imagery.scene.canvas import Canvas
from imagery.scene.houses import CONCRETE, draw_car, draw_house, draw_pool, draw_slab
from imagery.scene.plan import Plan
from imagery.scene.shapes import Frame, Points, blob

STREET_WIDTH = 7
LOT_DEPTH = 35
LOT_WIDTH = 22
ASPHALT = (112, 112, 112)
WRECK_DEPTH = 9
"""A house can be wrecked only this many metres inside the damaged area, so that its pile fits."""


@dataclass
class Town:
    """Its streets' centre lines, and what is left to draw once they and the houses stand."""

    along_shore: list[Points] = field(default_factory=list)
    to_shore: list[Points] = field(default_factory=list)
    wrecks: list[Frame] = field(default_factory=list)
    trees: list[Points] = field(default_factory=list)


def draw_town(canvas: Canvas, rng: Generator, plan: Plan) -> Town:
    town = Town()
    streets = np.arange(plan.beach_width + 8, plan.reach + 100, 2 * LOT_DEPTH + STREET_WIDTH)
    blocks = rng.integers(5, 9, int(plan.reach / 50) + 4) * LOT_WIDTH + STREET_WIDTH + 4
    crossings = np.cumsum(blocks, dtype=np.float64) - plan.reach - 200
    _draw_streets(canvas, rng, plan, streets, crossings, town)
    for (near, far), (west, east) in product(pairwise(streets), pairwise(crossings)):
        for u in np.arange(west + (STREET_WIDTH + LOT_WIDTH) / 2 + 2, east - LOT_WIDTH / 2, LOT_WIDTH):
            facing_sea = plan.shore.moved(u, near + STREET_WIDTH / 2)
            for lot in (facing_sea, plan.shore.moved(u, far - STREET_WIDTH / 2, np.pi)):
                if plan.shows(lot.at((0, LOT_DEPTH / 2)), margin=LOT_DEPTH / 2 + 5):
                    _draw_lot(canvas, rng, plan, lot, town)
    return town


def _draw_streets(
    canvas: Canvas, rng: Generator, plan: Plan, streets: Points, crossings: Points, town: Town
) -> None:
    """Each runs along its frame's `u`, from 0."""
    length = 2 * plan.reach
    along = [plan.shore.moved(-plan.reach, v) for v in streets]
    frames = along + [plan.shore.moved(u, streets[0], -np.pi / 2) for u in crossings]
    lines = [frame.at([(0, 0), (length, 0)]) for frame in frames]
    town.along_shore, town.to_shore = lines[: len(along)], lines[len(along) :]
    half = STREET_WIDTH / 2
    for extra, colour in ((1.3, (170, 160, 136, 70)), (0.5, (176, 168, 150, 170)), (0, ASPHALT)):
        for frame in frames:
            canvas.fill(frame.box(0, -half - extra, length, half + extra), colour)
    for frame in frames:
        for v in (-2.5, -1, 1, 2.5):
            canvas.stroke(frame.at([(0, v), (length, v)]), (150, 148, 144, 40), 0.7)
        for u in np.arange(0, length, 9):
            spot = frame.moved(u, 0)
            if plan.shows(spot.origin, margin=9):
                _draw_street_details(canvas, rng, plan, spot)


def _draw_street_details(canvas: Canvas, rng: Generator, plan: Plan, spot: Frame) -> None:
    canvas.stroke(spot.at([(0, 0), (3, 0)]), (214, 190, 110, 200), 0.14)
    if rng.random() < 0.3:
        crack = np.stack([rng.normal(4, 0.3, 6), np.linspace(-3.3, 3.3, 6)], axis=1)
        canvas.stroke(spot.at(crack), (60, 60, 62, 110), 0.1)
    if rng.random() < 0.08:
        canvas.fill(spot.moved(0, rng.uniform(-2, 2)).centred(rng.uniform(2, 7), 2), (70, 70, 74, 70))
    if rng.random() < 1.1 - plan.inland(*spot.origin) / (0.3 * plan.height):
        drift = spot.moved(0, rng.normal(0, 3), rng.normal(0, 0.3))
        for size in np.linspace(0.3, 1, 7):
            canvas.fill(blob(rng, drift, 18 * size, 8 * size), (200, 188, 162, 0 if plan.before else 40))
    elif rng.random() < 0.04:
        draw_car(canvas, rng, spot.moved(0, rng.choice([-2.2, 2.2])))


def _draw_lot(canvas: Canvas, rng: Generator, plan: Plan, lot: Frame, town: Town) -> None:
    """`lot` has its origin in the middle of the kerb, and `v` towards the back fence."""
    half = LOT_WIDTH / 2
    length, width = rng.uniform(12, 17), rng.uniform(8, 11)
    setback = rng.uniform(12.5, 16)
    house = lot.moved(rng.uniform(-1.5, 1.5), setback, rng.normal(0, 0.015))
    depth = plan.damage_depth(house.origin)
    if rng.random() < 0.13:
        count = rng.integers(2, 6) if depth > 0 else rng.integers(9, 18)
        town.trees += list(lot.at(rng.uniform((-half, 4), (half, LOT_DEPTH), (count, 2))))
        return
    if depth <= 0:
        canvas.fill(
            lot.box(-half, 1.5, half, LOT_DEPTH), (*rng.normal((92, 116, 64), 7), rng.uniform(0, 110))
        )
        if rng.random() < 0.6:
            fence = [(-half, setback), (-half, LOT_DEPTH), (half, LOT_DEPTH), (half, setback)]
            canvas.stroke(lot.at(fence) + 0.3, (30, 36, 40, 110), 0.4)
            canvas.stroke(lot.at(fence), (176, 164, 144), 0.14)
    drive = rng.choice([-1, 1]) * (length / 2 - 2.5)
    canvas.fill(lot.box(drive - 2, 0, drive + 2, setback), (*CONCRETE * rng.uniform(0.8, 1.05), 225))
    if rng.random() < 0.2:
        draw_pool(
            canvas,
            rng,
            lot.moved(rng.uniform(-4, 4), setback + width / 2 + 7),
            flooded=bool(depth > 0) and not plan.before,
        )
    elif rng.random() < 0.3 and depth <= 0:
        draw_house(canvas, rng, lot.moved(rng.uniform(-7, 7), LOT_DEPTH - 4), 4.5, 3.2)
    wrecked = depth > WRECK_DEPTH and rng.random() < 0.55
    if rng.random() < 0.55:
        askew = rng.normal(0, 0.7 if wrecked and not plan.before else 0.03)
        draw_car(canvas, rng, lot.moved(drive, 3.6, np.pi / 2 + askew))
    if wrecked and plan.before:
        draw_slab(Canvas(Image.new("RGB", (1, 1)), 1), rng, house, length, width)  # For its random numbers.
        draw_house(canvas, rng.spawn(1)[0], house, length, width)
    elif wrecked:
        draw_slab(canvas, rng, house, length, width)
        town.wrecks.append(house)
    else:
        draw_house(canvas, rng, house, length, width)
    behind = rng.uniform(
        (-half, setback + 12), (half, LOT_DEPTH), (rng.integers(0, 2 if depth > 0 else 5), 2)
    )
    town.trees += list(lot.at(behind))
    if rng.random() < 0.45:
        town.trees.append(lot.at((-np.sign(drive) * rng.uniform(4, 10), rng.uniform(2.5, 5))))
