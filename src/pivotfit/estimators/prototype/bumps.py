"""The functions φ of a fitted model, and the axes on which they are measured.

z_j = asinh((clip(x_j, low_j, high_j) - origin_j) / scale_j)        φ_k = exp(-Σ_j widths_kj (z_j - centres_kj)²)
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.errors import InputError
from pivotfit.estimators.prototype.threads import one_thread

Singles: TypeAlias = NDArray[np.float32]

BLOCK_CELLS = 2**16  # of φ at a time, so that it stays in the processor's cache
FAINTEST, _ZERO = np.float32(-30), np.float32(0)  # of an exponent; far smaller numbers become denormal, and slow
_ROUNDINGS = 8  # in single precision, on the way to z
_BEND = 2.0  # standard deviations from the median, about where an axis turns from linear to logarithmic
_TAIL = 0.01  # the share of the rows at each end that does not count in that deviation
_FARTHEST = 1e6  # scales from the median, beyond which a value is surely an error
_LARGEST = 1e150  # squares stay finite


@dataclass(frozen=True)
class Axes:
    """How encoded features become z. A long tail is drawn in, and beyond the training rows nothing changes."""

    features: Ints  # (d,) positions among the encoder's features
    low: Floats
    high: Floats
    origin: Floats
    scale: Floats

    @staticmethod
    def of(encoded: Floats, weight: Floats) -> "Axes":
        """For the features that vary."""
        low, high = encoded.min(axis=0), encoded.max(axis=0)
        if max(high.max(), -low.min()) > _LARGEST:
            raise InputError(f"The data has values beyond {_LARGEST:g}, which overflow. Use larger units.")
        features = np.flatnonzero(high - low > 1 / _LARGEST)
        rows = [_axis(np.ascontiguousarray(encoded[:, feature]), weight) for feature in features]
        return Axes(features, *np.reshape(rows, (-1, 4)).T)

    def place(self, encoded: Floats, dtype: Any = np.float64) -> Any:
        """z, of shape (d, rows)."""
        values = np.empty((len(self.features), len(encoded)), dtype)
        own = np.empty(len(encoded))
        for row, feature, low, high, origin, scale in zip(values, *self.parts(), strict=True):
            np.subtract(encoded[:, feature], origin, out=own).clip(low - origin, high - origin, out=own)
            own *= 1 / scale
            row[:] = own
        # asinh, which NumPy computes several times more slowly than these steps
        sizes = values * values
        sizes += 1
        np.sqrt(sizes, out=sizes)
        sizes += np.abs(values)
        return np.copysign(np.log(sizes, out=sizes), values, out=sizes)

    def take(self, kept: Ints | Bools) -> "Axes":
        return Axes(self.features[kept], self.low[kept], self.high[kept], self.origin[kept], self.scale[kept])

    def parts(self) -> tuple[Ints, Floats, Floats, Floats, Floats]:
        return self.features, self.low, self.high, self.origin, self.scale

    def units(self, z: Floats) -> Floats:
        """The inverse of `place` within the range of the training rows, for z of shape (..., d)."""
        return np.asarray(self.origin + self.scale * np.sinh(z.clip(-700, 700))).clip(self.low, self.high)


@dataclass(frozen=True)
class Bumps(Axes):
    centres: Floats  # (K, d)
    widths: Floats  # (K, d) 0 where a centre ignores a feature

    def __len__(self) -> int:
        return len(self.centres)

    @one_thread()
    def values(self, encoded: Floats) -> Floats:
        """φ, of shape (K, rows)."""
        phi = np.empty((len(self), len(encoded)))
        for rows, block in self.blocks(encoded):
            phi[:, rows] = block
        return phi

    @one_thread()
    def sums(self, encoded: Floats, coefficients: Floats) -> Floats:
        """`coefficients @ φ`, without holding all of φ."""
        sums = np.empty((len(coefficients), len(encoded)))
        for rows, block in self.blocks(encoded):
            sums[:, rows] = coefficients @ block
        return sums

    @one_thread()
    def rough_sums(self, encoded: Floats, coefficients: Floats, levels: Floats) -> tuple[Singles, float]:
        """`sums` plus `levels` in single precision, which is three times as quick, and a bound on their errors."""
        terms, sums = polynomial(self.centres, self.widths), np.empty((len(coefficients), len(encoded)), np.float32)
        reach = 1 + powers(np.abs(self.place(_ends(self))).max(axis=1, keepdims=True))[:, 0]
        errors = (len(reach) + len(self) + _ROUNDINGS) * np.finfo(np.float32).eps * (1 + np.abs(terms) @ reach)
        singles, factors = terms.astype(np.float32), coefficients.astype(np.float32)
        for rows in slices(len(encoded), max(terms.shape) // 2):
            sums[:, rows] = factors @ single_bumps(singles, powers(self.place(encoded[rows], np.float32)))
        sums += levels.astype(np.float32)[:, None]
        return sums, float((np.abs(coefficients) @ np.expm1(errors.clip(max=50)) + 1e-6 * np.abs(levels)).max())

    def blocks(self, encoded: Floats) -> Iterator[tuple[slice, Floats]]:
        terms = polynomial(self.centres, self.widths)
        for rows in slices(len(encoded), max(terms.shape)):
            exponents = terms @ powers(self.place(encoded[rows]))
            yield rows, np.exp(exponents, out=exponents)

    def only(self, kept: Ints) -> Self:
        """These centres, on the features that they read."""
        read = np.flatnonzero(self.widths[kept].any(axis=0))
        return type(self)(*self.take(read).parts(), self.centres[kept][:, read], self.widths[kept][:, read])


def powers(z: Any) -> Any:
    """The rows 1, z and z², of shape (1 + 2d, rows)."""
    stacked = np.empty((1 + 2 * len(z), z.shape[1]), z.dtype)
    stacked[0], stacked[1 : 1 + len(z)] = 1, z
    np.multiply(z, z, out=stacked[1 + len(z) :])
    return stacked


def polynomial(centres: Floats, widths: Floats) -> Floats:
    """The matrix whose product with `powers(z)` is log φ."""
    pulls = widths * centres
    return np.concatenate([-np.vecdot(pulls, centres)[:, None], 2 * pulls, -widths], axis=1)


def single_bumps(terms: Singles, powers: Singles) -> Singles:
    """φ in single precision."""
    exponents: Singles = terms @ powers
    exponents.clip(FAINTEST, _ZERO, out=exponents)
    return np.exp(exponents, out=exponents)


def slices(rows: int, height: int) -> list[slice]:
    step = max(BLOCK_CELLS // max(height, 1), 256)
    return [slice(start, start + step) for start in range(0, rows, step)]


def rounded(values: Floats) -> Floats:
    """To six significant digits, which keeps a model's file and its C code short."""
    return np.reshape([float(f"{value:.6g}") for value in values.flat], values.shape)


def _ends(axes: Axes) -> Floats:
    """Two encoded rows: the lowest and the highest."""
    ends = np.zeros((2, axes.features.max(initial=0) + 1))
    ends[:, axes.features] = axes.low, axes.high
    return ends


def _axis(values: Floats, weight: Floats) -> list[float]:
    """low, high, origin and scale, with no more digits than matter."""
    order = values.argsort()
    values, share = values[order], weight[order] / weight.sum()
    first, middle, last = values[np.searchsorted(share.cumsum(), [_TAIL, 0.5, 1 - _TAIL])]
    inner = (values.clip(first, last) if first < last else values) - middle
    scale = _BEND * np.sqrt(share @ (inner - share @ inner) ** 2) or values[-1] - values[0]
    values = values.clip(middle - _FARTHEST * scale, middle + _FARTHEST * scale)
    digits = 3 - int(np.floor(np.log10(scale)))
    return [round(float(value), digits) for value in (values[0], values[-1], middle, scale)]
