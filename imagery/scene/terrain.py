"""The bare ground: sea, beach, grass, and the sand that the surge carried inland."""

import numpy as np
from numpy.random import Generator
from PIL import Image

from imagery.scene.plan import Plan
from imagery.scene.shapes import Field, noise

MAX_PIXELS_PER_METER = 2.5
"""The ground has no sharp edges, so it is computed coarsely and enlarged."""


def draw_terrain(rng: Generator, plan: Plan, size: tuple[int, int]) -> Image.Image:
    scale = min(MAX_PIXELS_PER_METER, size[0] / plan.width)
    shape = (round(plan.height * scale), round(plan.width * scale))

    def rough(*meters: float) -> Field:
        return noise(rng, shape, *(length * scale for length in meters))

    fine, patches, broad = rough(0.4, 0.9, 2), rough(3, 7, 16), rough(45, 90)
    y, x = np.ogrid[: shape[0], : shape[1]]
    inland = plan.inland(x / scale, y / scale) + 2.2 * broad
    ground = Image.new("RGB", shape[::-1], (88, 104, 64))

    def cover(colour: tuple[int, int, int], share: Field) -> None:
        ground.paste(colour, mask=Image.fromarray((share.clip(0, 1) * 255).astype(np.uint8)))

    cover((132, 128, 88), 0.45 + 0.2 * patches + 0.16 * broad + 0.1 * fine)
    cover((62, 78, 52), 0.1 + 0.16 * fine - 0.08 * patches)
    surge = np.exp(-(inland - plan.beach_width).clip(0) / ((0.01 if plan.before else 0.16) * plan.height))
    cover((128, 114, 92), 0.3 * rough(2, 6, 25) + 0.12 * fine + 0.9 * surge - 0.15)
    cover((198, 186, 160), 0.3 * patches + 0.1 * fine - 0.15 * broad + 1.6 * surge - 0.75)
    cover((216, 206, 184), (plan.beach_width - inland) / 9 + 0.3 * patches + 0.15 * fine + 0.5)
    on_beach = inland < plan.beach_width
    cover((176, 164, 140), on_beach * (0.14 + 0.06 * fine + 0.06 * np.sin(inland * 1.1 + patches)))
    cover((160, 148, 124), (6 - inland + 0.4 * patches) / 4)
    cover((122, 136, 116), (0.3 * patches - inland) / 3)
    cover((66, 108, 106), -inland / 30 + 0.03 * patches)
    cover((42, 78, 90), (-inland - 25) / 70 + 0.05 * broad)
    swell = np.sin(inland * 0.62 + 0.45 * patches + 1.2 * broad)
    at_sea = inland < 0.3 * patches
    cover((30, 62, 72), at_sea * (0.12 + 0.07 * swell + 0.05 * fine))
    breaking = swell + 0.22 * fine + 0.2 * patches + inland / 38 - 0.45
    cover((232, 236, 230), at_sea * np.maximum(1.5 * breaking, 0.8 + inland / 1.5 + 0.2 * fine))
    return ground.resize(size, Image.Resampling.BILINEAR)
