"""Trees, standing or blown over. Neither is debris."""

import math

import numpy as np
from numpy.random import Generator
from PIL import Image

from imagery.scene.canvas import HEIGHT_LEVELS_PER_METER, Canvas
from imagery.scene.plan import Plan
from imagery.scene.shapes import Frame, Points, noise

CROWN_KINDS = 24
GREENS = np.array([(62, 86, 50), (74, 96, 54), (54, 76, 52), (88, 102, 58)])
SALT_BURNT = np.array([(104, 96, 66), (88, 92, 60), (116, 100, 76)])
BARK = (112, 96, 78)


def draw_trees(canvas: Canvas, rng: Generator, plan: Plan, positions: list[Points]) -> None:
    healthy = [_crown(rng, canvas.scale, rng.uniform(2, 5.5), rng.choice(GREENS)) for _ in range(CROWN_KINDS)]
    burnt = [_crown(rng, canvas.scale, rng.uniform(1.6, 3.6), rng.choice(SALT_BURNT)) for _ in healthy]
    for position in positions:
        exposed = not plan.before and plan.damage_depth(position) > 0
        crown = (burnt if exposed else healthy)[rng.integers(CROWN_KINDS)]
        if rng.random() < (0.3 if exposed else 0.04) and not plan.before:
            _draw_fallen(canvas, rng, Frame(position, rng.normal(-1.1, 0.3)))
        else:
            canvas.stamp(position, *crown)


def _draw_fallen(canvas: Canvas, rng: Generator, roots: Frame) -> None:
    length = rng.uniform(6, 10)
    canvas.stroke(roots.at([(0, 0), (length, 0)]) + 0.25, (30, 34, 36, 120), 0.35)
    canvas.stroke(roots.at([(0, 0), (length, 0)]), BARK, 0.35)
    for u in rng.uniform(0.45, 1, 26) * length:
        twig = roots.at([(u, 0), (u + rng.uniform(0.5, 2), rng.normal(0, 1.2))])
        canvas.stroke(twig, (*(rng.choice(GREENS) * rng.uniform(0.8, 1.2)).astype(int), 190), 0.3)


def _crown(rng: Generator, scale: float, radius: float, colour: Points) -> tuple[Image.Image, Image.Image]:
    """A dome made of smaller domes of leaves: its sprite, lit from the north-west, and its heights."""
    half = math.ceil(1.3 * radius * scale) + 1
    y, x = np.mgrid[-half:half, -half:half] / scale
    surface = np.zeros(x.shape)
    for _ in range(34):
        out, angle, size = math.sqrt(rng.random()), rng.uniform(0, 2 * np.pi), rng.uniform(0.2, 0.36) * radius
        distance = np.hypot(
            x - 0.85 * radius * out * math.cos(angle), y - 0.85 * radius * out * math.sin(angle)
        )
        dome = np.sqrt((size**2 - distance**2).clip(0))
        surface = np.maximum(surface, (dome > 0) * (dome + 0.6 * radius * (1.05 - out**2)))
    leaves = noise(rng, x.shape, 0.2 * scale, 0.5 * scale)
    inside = surface + 0.3 * leaves * (surface > 0) > 0.22 * radius
    light = (
        0.72 + 0.4 * surface / radius + 0.2 * np.tanh(sum(np.gradient(surface, 1 / scale))) + 0.12 * leaves
    )
    rgba = np.dstack([light[..., None] * colour, inside * 255]).clip(0, 255).astype(np.uint8)
    heights = inside * (0.7 * radius + surface) * HEIGHT_LEVELS_PER_METER
    return Image.fromarray(rgba), Image.fromarray(heights.astype(np.uint8))
