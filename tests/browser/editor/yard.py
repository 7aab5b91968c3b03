"""A tile whose every part is known: a lawn with two white planks, a red sheet, and a corner of no data."""

import numpy as np
from PIL import Image

HEIGHT, WIDTH = 80, 96
PLANK = np.s_[10:14, 10:40]
OTHER_PLANK = np.s_[60:64, 50:80]
SHEET = np.s_[30:42, 16:30]
NO_DATA_CORNER = np.s_[:8, 88:]


def yard(seed=0):
    """RGBA."""
    pixels = np.full((HEIGHT, WIDTH, 4), (70, 110, 50, 255))
    pixels[PLANK] = pixels[OTHER_PLANK] = (230, 230, 225, 255)
    pixels[SHEET] = (180, 60, 50, 255)
    pixels[..., :3] += np.random.default_rng(seed).integers(-3, 4, (HEIGHT, WIDTH, 3))
    pixels[NO_DATA_CORNER] = 0
    return pixels.astype(np.uint8)


def write_yards(folder, count):
    for number in range(count):
        Image.fromarray(yard(number)).save(folder / f"yard{number:02d}.png")
    return folder


def mask_of(*parts):
    """`parts` are (where, class) pairs, painted in turn."""
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    for where, value in parts:
        mask[where] = value
    mask[NO_DATA_CORNER] = 255
    return mask
