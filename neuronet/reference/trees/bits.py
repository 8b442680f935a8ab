"""Packed binary features: a row of 64-bit words for each data point, feature f being bit f % 64 of word f // 64."""

import numpy as np

from neuronet.compiled import in_threads, kernel, spans
from neuronet.errors import DataError, TooLargeError
from neuronet.simd import aligned_zeros, load, store

LARGEST = 16 << 30  # bytes of features for one training set


def words_for(bits: int) -> int:
    return -(-bits // 64)


def empty_rows(count: int, words: int) -> np.ndarray:
    if 8 * count * words > LARGEST:
        raise TooLargeError(
            f"the features of {count} data points would take {8 * count * words >> 30} GiB, over the limit of "
            f"{LARGEST >> 30}; lower pool or views, or raise stride"
        )
    return aligned_zeros(count * words, np.uint64).reshape(count, words)


def as_words(packed: np.ndarray) -> np.ndarray:
    """Rows of words, from rows of words or of bytes as `np.packbits(..., bitorder="little")` gives them."""
    if not isinstance(packed, np.ndarray) or packed.ndim != 2 or packed.dtype not in (np.uint8, np.uint64):
        raise DataError("packed features must be a 2D array of uint8 or uint64; see `pack`")
    if packed.dtype == np.uint8 and packed.shape[1] % 8:
        packed = np.pad(packed, [(0, 0), (0, -packed.shape[1] % 8)])
    return np.require(packed, requirements=["C", "W"]).view(np.uint64)


def pack(matrix: np.ndarray) -> np.ndarray:
    """Rows of words from a matrix (data points, features), in which any value above 0 is on."""
    out = empty_rows(len(matrix), words_for(matrix.shape[1]))
    for start, stop in spans(len(matrix), 1024):
        out[start:stop] = as_words(np.packbits(matrix[start:stop] > 0, axis=1, bitorder="little"))
    return out


def unpack(rows: np.ndarray, features: int) -> np.ndarray:
    return np.unpackbits(rows.view(np.uint8), axis=1, count=features, bitorder="little").view(bool)


def block(words: int) -> np.ndarray:
    """Room for 64 rows of that many words, as `transpose` wants it."""
    return np.zeros((64, -(-words // 8) * 8), np.uint64)


@kernel
def transpose(words: np.ndarray) -> None:
    """In each column of a `block`, swap bit j of row i with bit i of row j."""
    pitch, flat = words.shape[1], words.reshape(-1)
    for column in range(0, pitch, 8):
        width, mask = 32, 0xFFFFFFFF
        while width:
            for first in range(0, 64, 2 * width):
                for row in range(first, first + width):
                    here, there = row * pitch + column, (row + width) * pitch + column
                    a, b = load(flat, here), load(flat, there)
                    swapped = ((a >> width) ^ b) & mask
                    store(flat, here, a ^ (swapped << width))
                    store(flat, there, b ^ swapped)
            width >>= 1
            mask ^= mask << width


def reordered(rows: np.ndarray, columns: np.ndarray, threads: int | None = None) -> np.ndarray:
    """The rows with only the features `columns`, in that order. Their number is a multiple of 64."""
    out = empty_rows(len(rows), len(columns) // 64)
    before, after = block(rows.shape[1]), block(out.shape[1])
    sources = np.zeros(after.shape, np.intp)
    sources[:, : out.shape[1]] = (columns % 64 * before.shape[1] + columns // 64).reshape(-1, 64).T

    def work(span: tuple[int, int]) -> None:
        some, words = rows[slice(*span)], np.zeros_like(before)
        words[: len(some), : rows.shape[1]] = some
        transpose(words)
        transpose(moved := words.take(sources))
        out[slice(*span)] = moved[: len(some), : out.shape[1]]

    in_threads(work, spans(len(rows), 64), threads)
    return out
