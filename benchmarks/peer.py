"""The front end in PyTorch on bool tensors, as a careful user would write it, and what the benchmarks share."""

import argparse
import platform
import time
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as functional

from neuronet.compiled import all_cores
from neuronet.layers.presets import Settings
from neuronet.vision.edges import STEPS


def threads_from_command_line(description: str | None) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--threads", type=int, default=all_cores())
    threads = parser.parse_args().threads
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    print(f"{platform.machine()}, {threads} threads a side, PyTorch {torch.__version__}")
    return threads


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def edges(images: torch.Tensor, settings: Settings, margin: int) -> torch.Tensor:
    """(..., rows, columns) uint8 to (8, ..., rows, columns) bool, with an empty margin on every side."""
    rows, columns = images.shape[-2:]
    out = torch.zeros((8, *images.shape[:-2], rows + 2 * margin, columns + 2 * margin), dtype=torch.bool)
    padded = functional.pad(images, (1, 1, 1, 1))
    # The four difference images serve all 28 comparisons.
    differences = {}
    for down, right in STEPS:
        moved = padded[..., 1 + down : 1 + down + rows, 1 + right : 1 + right + columns]
        differences[down, right] = torch.maximum(images, moved) - torch.minimum(images, moved)

    def inner(maps: torch.Tensor, at: np.ndarray) -> torch.Tensor:
        return maps[..., 2 + at[0] : rows - 2 + at[0], 2 + at[1] : columns - 2 + at[1]]

    def between(at: np.ndarray, step: np.ndarray) -> torch.Tensor:
        if tuple(step) in differences:
            return inner(differences[tuple(step)], at)
        return inner(differences[tuple(-step)], at + step)

    for axis, v in enumerate(np.array(STEPS)):
        w, z = np.array([v[1], -v[0]]), 0 * v
        d = between(z, v)
        # Saturating arithmetic on bytes is vectorised in PyTorch; comparisons that give bool are slower.
        passed = torch.zeros_like(d)
        for at, step in ((z, w), (z, -w), (z, -v), (v, w), (v, -w), (v, v)):
            passed += (d - torch.minimum(d, between(at, step))).clamp_(max=1)
        present = (passed >= settings.edge_tests) & (d > settings.edge_contrast)
        darker = inner(images, z) > inner(images, v)
        place = (..., slice(margin + 2, margin + rows - 2), slice(margin + 2, margin + columns - 2))
        torch.bitwise_and(present, darker, out=out[axis][place])
        torch.bitwise_and(present, ~darker, out=out[axis + 4][place])
    return out


def box_or(maps: torch.Tensor, height: int, width: int) -> torch.Tensor:
    """The OR of each height x width box, by doubling, indexed by the box's upper left corner."""
    for axis, length in ((-2, height), (-1, width)):
        covered = 1
        while covered < length:
            more = min(covered, length - covered)
            size = maps.shape[axis] - more
            maps = maps.narrow(axis, 0, size) | maps.narrow(axis, more, size)
            covered += more
    return maps


def box_of(region: np.ndarray) -> tuple[int, int, int, int]:
    """Top, left, height and width of a rectangular region."""
    (top, left), (height, width) = region.min(axis=0).tolist(), (np.ptp(region, axis=0) + 1).tolist()
    assert height * width == len(region), "the peer handles boxes only"
    return top, left, height, width
