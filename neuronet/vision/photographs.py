"""Photographs as training examples: kept at twice the grid's resolution, so that perturbed copies stay sharp."""

from dataclasses import replace

import numpy as np

from neuronet.vision.anchored import registered
from neuronet.vision.examples import Examples
from neuronet.vision.framing import Framing, Images
from neuronet.vision.mosaics import mosaic, scraps

_ZOOM = 2
_FADE = 10  # pixels over which a crop fades into the scenery, lest its outline be learned


def _examples(stack: np.ndarray, classes: np.ndarray, grid: tuple[int, int]) -> Examples:
    """Of images with the grid in their middle."""
    corner = (np.array(stack.shape[1:]) - _ZOOM * np.array(grid)) / 2 + (_ZOOM - 1) / 2
    return Examples(
        stack, classes, np.tile(np.column_stack([_ZOOM * np.eye(2), corner]), (len(stack), 1, 1)), grid, _ZOOM
    )


def inside_grid(examples: Examples) -> np.ndarray:
    """The objects alone, at the resolution at which they are kept."""
    top, left = (np.array(examples.images.shape[1:]) - examples.zoom * np.array(examples.grid)) // 2
    return examples.images[
        :, top : top + examples.zoom * examples.grid[0], left : left + examples.zoom * examples.grid[1]
    ]


def set_by_anchors(
    images: Images, classes: np.ndarray, anchors: np.ndarray, reference: np.ndarray, side: int
) -> Examples:
    """Registered to a square grid, amid their own surroundings."""
    return _examples(registered(images, anchors, _ZOOM * (reference + 0.5) - 0.5, _ZOOM * side), classes, (side, side))


def set_in_scenery(
    crops: Images, classes: np.ndarray, framing: Framing, backgrounds: Images, random: np.random.Generator
) -> Examples:
    """Centred crops, which lack surroundings, amid the backgrounds or else amid scraps of each other."""
    rows, columns = (_ZOOM * side for side in framing.grid)
    stack = replace(framing, grid=(rows, columns), scale=_ZOOM * framing.scale)(crops)
    border = min(rows, columns) // 2
    around = [(0, 0), (border, border), (border, border)]
    padded = np.pad(stack, around, "edge")
    down, across = (np.pad(np.ones(side), _FADE, "linear_ramp") for side in (rows, columns))
    weight = np.pad(np.outer(down, across), border)[_FADE:-_FADE, _FADE:-_FADE]
    side = 4 * max(weight.shape)
    sheets = [mosaic(backgrounds if len(backgrounds) else scraps(stack, 500, random), side, random) for _ in range(8)]
    for image in padded:
        top, left = random.integers(side - np.array(weight.shape))
        scenery = sheets[random.integers(len(sheets))][top : top + len(weight), left : left + weight.shape[1]]
        image[:] = np.rint(weight * image + (1 - weight) * scenery)
    return _examples(padded, classes, framing.grid)
