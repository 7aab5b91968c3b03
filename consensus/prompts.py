"""Engineered visual prompts (section 4.B of the paper)."""

import numpy as np
from scipy import ndimage

from consensus.classes import Mask, Pixels

BLUR_SHARE = 0.01
BRIGHTNESS = 0.25


def visual_prompt(
    image: Pixels, mask: Mask, level: int, blur_share: float = BLUR_SHARE, brightness: float = BRIGHTNESS
) -> Pixels:
    """`image` with the pixels of class `level` untouched and the rest blurred and darkened.

    The blur's sigma is `blur_share` of the longer side.

    >>> visual_prompt(np.full((1, 2, 3), 200, np.uint8), np.uint8([[2, 1]]), 2)[0, :, 0].tolist()
    [200, 50]
    """
    sigma = blur_share * max(mask.shape)
    background = ndimage.gaussian_filter(image.astype(np.float32), (sigma, sigma, 0)) * brightness
    return np.where((mask == level)[..., None], image, background.round()).astype(np.uint8)
