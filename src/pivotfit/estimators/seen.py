"""Whether some rows are those that a model was fitted to, from a sketch that holds none of their values."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pivotfit.arrays import Floats

_KEPT = 256  # the least hashes, which are a random sample of the rows
_DISTINCT = 0.9  # where this share of the rows differ from all others, chance does not repeat many of them
_MANY = 0.25


@dataclass(frozen=True)
class Sketch:
    least: tuple[int, ...]
    checksum: int
    distinct: bool

    @classmethod
    def of(cls, X: Floats) -> Self:
        hashes = _hashes(X)
        different = np.unique(hashes)
        return cls(tuple(different[:_KEPT].tolist()), _checksum(hashes), len(different) > _DISTINCT * len(X))

    def is_of(self, X: Floats) -> bool:
        """Whether these are the very rows, in their order."""
        return _checksum(_hashes(X)) == self.checksum

    def overlaps(self, X: Floats) -> bool:
        """Whether so many of these rows were seen that a score on them is too hopeful."""
        hashes, least = _hashes(X), np.array(self.least, np.uint64)
        sample = hashes if len(least) < _KEPT else hashes[hashes <= least[-1]]
        return self.is_of(X) or bool(self.distinct and np.isin(sample, least).sum() > _MANY * len(sample))


def _checksum(hashes: NDArray[np.uint64]) -> int:
    return int(hashes @ np.arange(1, 2 * len(hashes), 2, dtype=np.uint64))


def _hashes(X: Floats) -> NDArray[np.uint64]:
    hashes = np.zeros(len(X), np.uint64)
    for bits in X.view(np.uint64).T:
        hashes = (hashes ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)  # Knuth's multiplier
        hashes ^= hashes >> np.uint64(29)
    return hashes
