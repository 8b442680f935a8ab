"""Random changes of light, focus and noise, so that a few photographs stand for many."""

from functools import cache

import numpy as np

from neuronet.compiled import in_threads, kernel, spans

_NOISE = 1 << 16


@cache
def _noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(2 * _NOISE, np.float32)


def relit(windows: np.ndarray, strength: float, random: np.random.Generator) -> np.ndarray:
    """Each of a stack with its own blur, shading, gamma, contrast and noise. A `strength` of 1 suits snapshots."""
    count = len(windows)
    if not strength or not count:
        return windows
    blur = random.uniform(-0.08, 0.25, count) * min(strength, 1)  # the weight of each neighbour; below 0 sharpens
    shading = random.normal(0, 0.5 * strength, (count, 2))  # the log of the light across the whole window
    gamma = np.exp(random.normal(0, 0.35 * strength, count))
    contrast = np.exp(random.uniform(-1, 0.4, count) * strength)
    noise = random.exponential(2 * strength, count)  # grey levels
    changes = np.column_stack([blur, shading, contrast, noise, random.integers(_NOISE, size=count)])
    curves = (np.linspace(0, 1, 256, dtype=np.float32) ** gamma.astype(np.float32)[:, None]) * np.float32(255)
    out, table, changes = np.empty_like(windows), _noise(), changes.astype(np.float32)
    in_threads(lambda span: _relight(windows, curves, changes, table, out, *span), spans(count, 512))
    return out


@kernel
def _relight(
    windows: np.ndarray,
    curves: np.ndarray,
    changes: np.ndarray,
    table: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    f32 = np.float32
    _, rows, columns = windows.shape
    lit, line, across = np.empty((rows, columns), f32), np.empty(columns + 2, f32), np.empty(columns, f32)
    for k in range(start, stop):
        blur, down, right, contrast, noise, first = changes[k]
        middle = f32(1 - 2 * blur)
        for c in range(columns):
            across[c] = contrast * np.exp(right * (c / columns - 0.5))
        for r in range(rows):
            for c in range(columns):
                lit[r, c] = curves[k, windows[k, r, c]]
        for r in range(rows):
            above, below, light = lit[max(r - 1, 0)], lit[min(r + 1, rows - 1)], f32(np.exp(down * (r / rows - 0.5)))
            for c in range(columns):
                line[c + 1] = middle * lit[r, c] + blur * (above[c] + below[c])
            line[0], line[columns + 1] = line[1], line[columns]
            grain = table[(int(first) + r * columns) % _NOISE :]
            for c in range(columns):
                level = (middle * line[c + 1] + blur * (line[c] + line[c + 2])) * across[c] * light + noise * grain[c]
                out[k, r, c] = np.int32(min(max(level + f32(0.5), f32(0)), f32(255)))
