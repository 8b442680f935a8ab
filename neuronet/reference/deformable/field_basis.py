"""Displacement fields as sums of two-dimensional wavelets, and the normal equations of the linearized model.

A wavelet is the product of one along the rows and one along the columns, so both transforms are two small matrix
products, and the grid may have any size. A field is (2, rows, columns): the displacement down, then across.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pywt
from scipy.linalg import LinAlgError, cho_solve
from scipy.sparse.linalg import LinearOperator, cg

_PERIOD = 1.25  # of a side: the wavelets are periodic, and opposite borders must be free of each other
_UNIT_CELL = 8  # pixels: a wavelet of this width has the prior weight 1
_FINEST_CELL = 5  # pixels
_MOST_LEVELS = 6
_DIRECT = 128  # unknowns; with more, conjugate gradients are quicker than Cholesky's method


def finest_level(side: int) -> int:
    return int(np.clip(np.log2(_PERIOD * side / _FINEST_CELL), 0, _MOST_LEVELS))


@lru_cache(maxsize=64)
def _wavelets(side: int, level: int, order: int) -> tuple[np.ndarray, np.ndarray]:
    """The first 2^level Daubechies wavelets at each pixel of a side, (side, 2^level), and the width of each."""
    count, period = 2**level, _PERIOD * side
    samples = 64 * count
    bands = np.split(np.eye(count, samples), 2 ** np.arange(level + 6), axis=1)
    curves = pywt.waverec(bands, f"db{order}", "periodization") * np.sqrt(samples / period)
    places = np.arange(side) * samples / period
    values = np.array([np.interp(places, np.arange(samples), each) for each in curves]).T
    return values, period / 2 ** np.ceil(np.log2(np.arange(1, count + 1)))


@dataclass(frozen=True, eq=False)
class FieldBasis:
    """Coefficients are (2, i, j), for the product of the wavelets `down[:, i]` and `across[:, j]`."""

    down: np.ndarray
    across: np.ndarray
    weights: np.ndarray  # lambda, which grows geometrically with the level (equation 5.6)

    @classmethod
    def of(cls, shape: tuple[int, ...], level: int, order: int, prior: float, rho: float) -> FieldBasis:
        """2^level wavelets along the longer side, and as many of about their width as the shorter side holds."""
        levels = [max(level - round(np.log2(max(shape) / side)), 0) for side in shape]
        (down, tall), (across, wide) = (_wavelets(side, own, order) for side, own in zip(shape, levels, strict=True))
        tall, wide = (np.append(_PERIOD * max(shape), each[1:]) for each in (tall, wide))
        return cls(down, across, prior * (_UNIT_CELL / np.minimum.outer(tall, wide)) ** rho)

    def every(self, stride: int) -> FieldBasis:
        """The same wavelets at fewer pixels."""
        return FieldBasis(self.down[::stride].copy(), self.across[::stride].copy(), self.weights)

    def extended(self, coefficients: np.ndarray) -> np.ndarray:
        """Those of a coarser level, with zeros for the finer wavelets."""
        out = np.zeros((2, *self.weights.shape))
        out[:, : coefficients.shape[1], : coefficients.shape[2]] = coefficients
        return out

    def field(self, coefficients: np.ndarray) -> np.ndarray:
        return self.down @ coefficients @ self.across.T

    def transform(self, field: np.ndarray) -> np.ndarray:
        return self.down.T @ field @ self.across

    def diagonal(self, tensor: np.ndarray) -> np.ndarray:
        """Of G'G + Lambda. `tensor` (3, rows, columns) has the products dy dy, dy dx and dx dx of each pixel."""
        return (self.down**2).T @ tensor[::2] @ self.across**2 + self.weights

    def solve(self, tensor: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The step du with (G'G + Lambda) du = `right` (section 5.5)."""
        if right.size <= _DIRECT:
            try:
                # NumPy's, since SciPy's has threads of its own, which would fight those of the products above.
                lower = np.linalg.cholesky(self._matrix(tensor))
                return cho_solve((lower, True), right.ravel(), check_finite=False).reshape(right.shape)
            except LinAlgError:  # a tiny prior on an image that varies only one way
                pass
        return self._iterated(tensor, right)

    def _matrix(self, tensor: np.ndarray) -> np.ndarray:
        down, across = ((w[:, :, None] * w[:, None]).reshape(len(w), -1) for w in (self.down, self.across))
        (i, j), size = self.weights.shape, self.weights.size
        blocks = (down.T @ tensor @ across)[[0, 1, 1, 2]].reshape(2, 2, i, i, j, j)
        matrix = blocks.transpose(0, 2, 4, 1, 3, 5).reshape(2 * size, 2 * size)
        matrix.flat[:: 2 * size + 1] += np.tile(self.weights.ravel(), 2)
        return matrix

    def _iterated(self, tensor: np.ndarray, right: np.ndarray) -> np.ndarray:
        # Wavelets are smooth, so G'G needs the tensor only in blocks: at three or more to a wavelet.
        block = max(min(int(_PERIOD * len(w) / w.shape[1] / 3) for w in (self.down, self.across)), 1)
        rows, columns = (np.eye(-(-side // block)).repeat(block, axis=1)[:, :side] for side in tensor.shape[1:])
        down, across = (s @ w / s.sum(axis=1, keepdims=True) for s, w in ((rows, self.down), (columns, self.across)))
        coarse = FieldBasis(*(each.astype(np.float32) for each in (down, across, self.weights)))
        summed = (rows @ tensor @ columns.T).astype(np.float32)
        diagonal = coarse.diagonal(summed).ravel()

        def product(flat: np.ndarray) -> np.ndarray:
            field = coarse.field(step := flat.reshape(right.shape))
            return (coarse.transform(summed[:2] * field[0] + summed[1:] * field[1]) + coarse.weights * step).ravel()

        system, scaling = (
            LinearOperator((right.size,) * 2, f, dtype=np.float32) for f in (product, diagonal.__rtruediv__)
        )
        step, _ = cg(system, right.ravel().astype(np.float32), rtol=0.01, maxiter=20, M=scaling)
        return step.reshape(right.shape).astype(np.float64)
