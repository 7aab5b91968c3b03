"""Cutting centre lines into stretches, and finding the ground along each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from debrislab.maps.products.ground import Floats
from debrislab.maps.roads.passage import STEP, strip_columns

MOST_METERS = 50
TURN_METERS = 4
"""The road's direction is taken over this much to each side, so that a corner turns it gradually."""


class Course:
    """One unbroken line, in metres. It runs straight on past its ends."""

    def __init__(self, line: shapely.LineString) -> None:
        points = shapely.get_coordinates(line)
        self._points = points[np.r_[True, np.diff(points, axis=0).any(axis=1)]]
        self._along = np.r_[0, np.hypot(*np.diff(self._points, axis=0).T).cumsum()]
        self.meters = float(self._along[-1])

    def places(self, along: Floats) -> Floats:
        """(places, 2): east and north."""
        leg = (np.searchsorted(self._along, along) - 1).clip(0, len(self._along) - 2)
        share = (along - self._along[leg]) / (self._along[leg + 1] - self._along[leg])
        places: Floats = self._points[leg] + share[:, None] * (self._points[leg + 1] - self._points[leg])
        return places

    def to_the_right(self, along: Floats) -> Floats:
        """Vectors of one metre."""
        east, north = (self.places(along + TURN_METERS) - self.places(along - TURN_METERS)).T
        heading = np.arctan2(north, east)
        return np.stack([np.sin(heading), -np.cos(heading)], axis=1)

    def beside(self, along: Floats, right: Floats) -> tuple[Floats, Floats]:
        """Eastings and northings, each (along, right)."""
        middles, sideways = self.places(along), self.to_the_right(along)
        east, north = (middles[:, [axis]] + sideways[:, [axis]] * right for axis in (0, 1))
        return east, north

    def part(self, start: float, end: float) -> shapely.LineString:
        first, last = np.searchsorted(self._along, start, "right"), np.searchsorted(self._along, end)
        return shapely.linestrings(self.places(np.r_[start, self._along[first:last], end]))


@dataclass(frozen=True, slots=True)
class Stretch:
    road: int
    """Its feature's place in the file, from 0."""
    course: Course
    start: float
    end: float
    width_m: float

    @property
    def line(self) -> shapely.LineString:
        return self.course.part(self.start, self.end)

    @property
    def middle(self) -> Floats:
        return self.place((self.start + self.end) / 2)

    def place(self, along: float, right: float = 0.0) -> Floats:
        at = np.array([along])
        place: Floats = (self.course.places(at) + right * self.course.to_the_right(at))[0]
        return place

    def outline(self, moved_m: float) -> Floats:
        """The corners of a closed ring around its roadway, when that lies `moved_m` to the right."""
        along = np.linspace(self.start, self.end, math.ceil(self.end - self.start) + 1)
        middles, sideways = self.course.places(along), self.course.to_the_right(along)
        left, right = (middles + (moved_m + side * self.width_m / 2) * sideways for side in (-1, 1))
        return np.concatenate([left, right[::-1], left[:1]])

    def rows(self) -> tuple[Floats, slice]:
        """How far along the course each row of its strip lies, and which rows are its own.

        The strip runs on for a road's width. Past the line's end it is half that: the rest of a junction.
        """
        own = max(round((self.end - self.start) / STEP), 1)
        before, after = (
            round(min(self.width_m, rest + self.width_m / 2) / STEP)
            for rest in (self.start, self.course.meters - self.end)
        )
        return self.start + (np.arange(-before, own + after) + 0.5) * STEP, slice(before, before + own)

    def ground(self, rows: Floats) -> tuple[Floats, Floats]:
        """The easting and northing of each pixel of its strip."""
        columns = strip_columns(self.width_m)
        return self.course.beside(rows, (np.arange(columns) - columns / 2 + 0.5) * STEP)


def cut(road: int, shape: shapely.Geometry, width_m: float) -> Iterator[Stretch]:
    """Each unbroken part of a road gives stretches of equal length, so that none is a short remainder."""
    for line in shapely.get_parts(shapely.line_merge(shape, directed=True)):
        course = Course(line)
        ends = np.linspace(0, course.meters, math.ceil(course.meters / MOST_METERS) + 1)
        for start, end in pairwise(ends.tolist()):
            yield Stretch(road, course, start, end, width_m)
