"""Simulated tiles whose neighbours are alike, in how much debris they hold and how well a model finds it."""

import numpy as np
from scipy.special import expit


def clustered_tiles(random, places, skills=(0.0,), most_tiles=16, with_debris=0.5, alike=1.0):
    """(models, tiles, 3, 3) counts, and each tile's place. `alike` is the spread between places."""
    place = np.repeat(np.arange(places), random.integers(1, most_tiles + 1, places))

    def varied(*models):
        return alike * random.normal(size=(*models, places))[..., place] + 0.7 * random.normal(
            size=(*models, len(place))
        )

    has_debris = random.random(len(place)) < random.beta(2 * with_debris, 2 - 2 * with_debris, places)[place]
    truth = has_debris * 10_000 * expit(-2.5 + 0.7 * varied())
    skill = np.array(skills)[:, None]
    found = truth * expit(skill + 0.9 * varied() + 0.45 * varied(len(skills)))
    false = (10_000 - truth) * expit(-4.7 - skill / 2 + 0.9 * varied() + 0.45 * varied(len(skills)))
    counts = np.zeros((len(skills), len(place), 3, 3), np.int64)
    counts[..., 1, 1], counts[..., 1, 0] = found, truth - found
    counts[..., 0, 1], counts[..., 0, 0] = false, 10_000 - truth - false
    return counts, place
