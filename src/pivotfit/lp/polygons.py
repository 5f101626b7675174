"""Many convex polygons in the plane, in two flat arrays."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from pivotfit.arrays import Floats, Ints

_STRAIGHT = 1e-10  # a corner this close to the line through its neighbours, relative to the extent, is no corner


@dataclass(frozen=True)
class Polygons:
    corners: Floats  # (all corners, 2), each polygon's anticlockwise
    starts: Ints  # (polygons + 1,) into `corners`

    @classmethod
    def of_sizes(cls, corners: Floats, sizes: Ints) -> "Polygons":
        return cls(corners, np.append(0, np.cumsum(sizes)))

    @classmethod
    def joined(cls, parts: list["Polygons"]) -> "Polygons":
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        return cls.of_sizes(np.concatenate([part.corners for part in parts]), sizes)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def corners_of(self, index: int) -> Floats:
        return self.corners[self.starts[index] : self.starts[index + 1]]

    def take(self, indices: Ints) -> "Polygons":
        sizes = np.diff(self.starts)[indices]
        jumps = np.repeat(self.starts[indices] - (np.cumsum(sizes) - sizes), sizes)
        return Polygons.of_sizes(self.corners[jumps + np.arange(sizes.sum())], sizes)

    def areas(self) -> Floats:
        """Measured from each polygon's first corner, so that a small one far from the origin keeps its digits."""
        x, y = (self.corners - np.repeat(self.corners[self.starts[:-1]], np.diff(self.starts), axis=0)).T
        return np.add.reduceat(x * np.roll(y, -1) - y * np.roll(x, -1), self.starts[:-1]) / 2

    def centres(self) -> Floats:
        """The mean of each polygon's corners."""
        return np.asarray(np.add.reduceat(self.corners, self.starts[:-1]) / np.diff(self.starts)[:, None])

    def following(self) -> Ints:
        """For each corner, the place of the next one of its polygon."""
        following = np.arange(1, len(self.corners) + 1)
        following[self.starts[1:] - 1] = self.starts[:-1]
        return following

    def depths(self, point: Floats) -> Floats:
        """How far the point lies from each polygon's nearest edge; negative outside it."""
        (x, y), (u, v) = (self.corners[self.following()] - self.corners).T, (point - self.corners).T
        lengths = np.hypot(x, y)
        depths = np.divide(x * v - y * u, lengths, out=np.full(len(x), np.inf), where=lengths > 0)
        return np.minimum.reduceat(depths, self.starts[:-1])

    def short_place(self, index: int) -> tuple[float, float]:
        """A polygon's centre, rounded as far as takes it at most halfway to an edge."""
        polygon = self.take(np.array([index]))
        (centre,) = polygon.centres()
        for digits in range(1, 18):
            x, y = (float(f"{value:.{digits}g}") for value in centre)
            if polygon.depths(2 * np.array([x, y]) - centre)[0] >= 0:
                break
        return x, y


def hull(points: Floats) -> tuple[Floats, float]:
    """The corners of the points' convex hull, anticlockwise, and its area."""
    extent = np.ptp(points, axis=0)
    found = ConvexHull((points - points[0]) / extent, qhull_options=f"C-{_STRAIGHT}")
    return points[found.vertices], float(found.volume * extent.prod())


def clip(polygon: Floats, line: Floats) -> Floats:
    """The part of a convex polygon where `line @ (1, x, y)` is at least 0."""
    heights, kept = (line[0] + polygon @ line[1:]).tolist(), []
    for at, (height, next_height) in enumerate(zip(heights, heights[1:] + heights[:1], strict=True)):
        if height >= 0:
            kept.append(polygon[at])
        if min(height, next_height) < 0 < max(height, next_height):
            step = polygon[(at + 1) % len(polygon)] - polygon[at]
            kept.append(polygon[at] + step * (height / (height - next_height)))
    return np.reshape(kept, (-1, 2))
