"""Training images at the size of the grid, their perturbed copies, and the registration of their edges."""

from dataclasses import dataclass

import numpy as np

from neuronet.data.datasets import Dataset
from neuronet.reference.counting.instantiation import mapped
from neuronet.reference.counting.settings import Settings
from neuronet.vision.anchored import reference_points, shrunk
from neuronet.vision.edges import Edges
from neuronet.vision.examples import Examples, learn_framing
from neuronet.vision.framing import Framing
from neuronet.vision.mosaics import tiled, tiles_across
from neuronet.vision.warp import Jitter, compose, warp

_SIDE, _SIDE_OF_PHOTOGRAPHS = 32, 40  # a crop from a photograph has ground around its object
_TOO_SMALL = 0.9  # an example below this share of the grid's size is enlarged


def _inverse(maps: np.ndarray) -> np.ndarray:
    linear = np.linalg.inv(maps[..., :2])
    return np.concatenate([linear, -linear @ maps[..., 2:]], axis=-1)


def _margin(grid: tuple[int, int]) -> int:
    """Room around the grid for a change of pose."""
    return max(grid) // 4 + 2


def examples_of(data: Dataset, classes: np.ndarray, settings: Settings) -> tuple[Examples, Framing, np.ndarray | None]:
    """The images with the grid in their middle, the framing, and the reference points if the data has anchors."""
    if data.anchors is None:
        framing = learn_framing(data.images, settings.grid or _SIDE)
        if settings.grid is None and framing.ground is None:
            framing = learn_framing(data.images, _SIDE_OF_PHOTOGRAPHS)
        margin = _margin(framing.grid)
        crops = Examples.framed(framing, data.images, classes)
        stack = np.pad(crops.images, [(0, 0), (margin, margin), (margin, margin)], "edge")
        return Examples(stack, classes, crops.maps + np.array([0, 0, margin]), framing.grid), framing, None

    grid = (settings.grid or _SIDE, settings.grid or _SIDE)
    reference, side = reference_points(data.anchors, data.names, grid[0], settings.span), grid[0] + 2 * _margin(grid)
    stack, maps = np.empty((len(data), side, side), np.uint8), np.empty((len(data), 2, 3))
    for k, image in enumerate(data.images):
        # Pixels are only scaled and cut out. The rest of the map will move the edges that are found in them.
        small, to_small = shrunk(image, data.anchors[k], reference)
        size = np.sqrt(abs(np.linalg.det(to_small[:, :2])))
        zoom = size if size < _TOO_SMALL else 1
        cut = np.column_stack([zoom * np.eye(2), np.rint(to_small @ (*np.array(grid) // 2, 1) - zoom * (side // 2))])
        stack[k], maps[k] = warp(small[None], cut[None], (side, side))[0], compose(_inverse(cut), to_small)
    return Examples(stack, classes, maps, grid), Framing(grid, grid), reference


@dataclass(frozen=True, eq=False)
class Views:
    """Images of one size, each with an object at its centre and a map from its pixels to the grid."""

    images: np.ndarray
    to_grid: np.ndarray
    grid: tuple[int, int]

    @classmethod
    def of(
        cls, examples: Examples, which: np.ndarray, wanted: int, settings: Settings, random: np.random.Generator
    ) -> Views:
        """The chosen examples as they are, then perturbed copies of them until there are as many as `wanted`."""
        margin, copied = _margin(examples.grid), np.resize(random.permutation(which), max(wanted - len(which), 0))
        jitter = Jitter(0.5, settings.pose_rotation, np.log1p(settings.pose_scale), settings.stretch, 0, settings.bend)
        poses, bends = jitter.draw(random, len(copied), examples.shape(margin))
        copies = examples.posed(copied, poses, bends, margin)
        for copy, gain in zip(copies, random.uniform(1 - settings.fade, 1, len(copies)), strict=True):
            copy[:] = np.rint(copy * gain + copy[0].mean() * (1 - gain))
        to_grid = np.concatenate([_inverse(examples.maps[which]), poses - [0, 0, margin]])
        return cls(np.concatenate([examples.images[which], copies]), to_grid, examples.grid)

    def __len__(self) -> int:
        return len(self.images)

    def registered_edges(self, edges: Edges, pad: int) -> np.ndarray:
        """The edges of each image, with their locations moved to the grid and `pad` pixels around it (section 8.5)."""
        shape = np.array(self.grid) + 2 * pad
        codes = np.zeros((len(self), *shape), np.uint8)
        for image, to_grid, out in zip(self.images, self.to_grid, codes, strict=True):
            own = edges.codes(image)
            places = np.rint(mapped(to_grid, np.argwhere(own))).astype(np.int64) + pad
            inside = ((places >= 0) & (places < shape)).all(axis=1)
            np.bitwise_or.at(out, tuple(places[inside].T), own[own > 0][inside])
        return codes

    @property
    def sheet(self) -> np.ndarray:
        """All the images as one, to be searched at once."""
        return tiled(self.images)

    def whose(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For pixels of the sheet: the image that each lies in, and its offset from the object's centre."""
        shape = np.array(self.images.shape[1:])
        cells, offsets = np.divmod(pixels, shape)
        return cells @ (tiles_across(len(self)), 1) % len(self), offsets - shape // 2
