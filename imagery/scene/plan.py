"""Where the shore lies, and which cells the storm has left debris in."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from imagery.scene.shapes import Field, Frame, Points, noise

CELL_METERS = 50
DEBRIS_SHARE = 0.4
"""Of all cells."""


class Plan:
    def __init__(self, rng: Generator, columns: int, rows: int, *, before: bool = False) -> None:
        self.before = before
        """The storm is yet to come. The town takes the same random numbers, so that its houses stay put."""
        self.width, self.height = columns * CELL_METERS, rows * CELL_METERS
        self.beach_width = min(34, self.height * 0.14)
        slant = min(rng.uniform(0.1, 0.17), 0.25 * rows / columns)
        self.shore = Frame(np.array([self.width / 2, self.height - min(55, self.height * 0.11)]), -slant)
        """`u` runs along the waterline and `v` inland."""
        self.reach = math.hypot(self.width / 2, self.height)
        """No point of the scene is further than this from the shore frame's origin."""
        hit = self._choose_hit_cells(rng, columns, rows)
        self.hit_centres = (np.argwhere(hit)[:, ::-1] + 0.5) * CELL_METERS
        # Debris fades out along a ragged line inside the hit cells, so that the grid does not show.
        inside = np.pad(np.kron(hit, np.ones((CELL_METERS, CELL_METERS), bool)), 1, mode="edge")
        depth = ndimage.distance_transform_edt(inside)[1:-1, 1:-1]
        self._depth = depth - 5 * np.abs(noise(rng, depth.shape, 14))

    def inland(self, x: ArrayLike, y: ArrayLike) -> Field:
        """Metres from the mean waterline; negative at sea."""
        east, south = np.subtract(x, self.shore.origin[0]), np.subtract(y, self.shore.origin[1])
        return np.asarray(east * math.sin(self.shore.angle) - south * math.cos(self.shore.angle), np.float32)

    def damage_depth(self, points: Points) -> NDArray[np.float64]:
        """Metres inside the area where debris may lie; zero or less outside it."""
        x, y = np.moveaxis(points, -1, 0).astype(int)
        return np.asarray(self._depth[y.clip(0, self.height - 1), x.clip(0, self.width - 1)])

    def shows(self, point: Points, margin: float = 0) -> bool:
        return bool(-margin < point[0] < self.width + margin and -margin < point[1] < self.height + margin)

    def _choose_hit_cells(self, rng: Generator, columns: int, rows: int) -> NDArray[np.bool_]:
        """Mostly near the shore, where the surge came in, and in patches further inland."""
        y, x = (np.mgrid[:rows, :columns] + 0.5) * CELL_METERS
        inland = self.inland(x, y)
        exposure = 0.22 * noise(rng, (rows, columns), 1, 2.5) - inland / self.height
        exposure[inland < self.beach_width / 2] -= 10
        count = max(1, round(DEBRIS_SHARE * rows * columns))
        return np.asarray(exposure >= np.sort(exposure, axis=None)[-count])
