"""Images without the object: the user's, or stand-ins made from the examples."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from neuronet.compiled import spans
from neuronet.vision.edges import Edges
from neuronet.vision.examples import Examples
from neuronet.vision.mosaics import pieces, tiled

_SHEETS = 12  # of each kind of stand-in
_SHEET_SIDE = 400
_SYMMETRIC = 0.6  # the correlation of the mean image with itself upside down


def gathered(images: Sequence[np.ndarray], grid: tuple[int, int]) -> list[np.ndarray]:
    """The images, with small ones of one size joined in mosaics: alone, a crop holds hardly a candidate."""
    large, small = [], defaultdict(list)
    for image in images:
        if (np.array(image.shape) >= 3 * np.array(grid)).all():
            large.append(image)
        else:
            small[image.shape].append(image)
    return large + [tiled(np.stack(same[a:b])) for same in small.values() for a, b in spans(len(same), 36)]


def edge_pieces(images: list[np.ndarray], edges: Edges, side: int, random: np.random.Generator) -> np.ndarray:
    """Pieces of the edge maps, to tell how common a feature is."""
    chosen = [images[k][:1000, :1000] for k in random.permutation(len(images))[:100]]
    return pieces([edges.codes(image) for image in chosen], 8000, side, random)


def stand_ins(examples: Examples, c: int | None, random: np.random.Generator) -> list[np.ndarray]:
    """Mosaics of turned pieces of the examples, and of any of class c upside down, unless they then look alike."""
    (rows, columns), sheets = examples.grid, []
    margin = (examples.images.shape[1] - rows) // 2
    crops = examples.images[:, margin : margin + rows, margin : margin + columns]
    side = max(min(rows, columns) // 2, 4)
    for _ in range(_SHEETS):
        cut = pieces(crops, (_SHEET_SIDE // side + 1) ** 2, side, random)
        turned = [np.rot90(some, k, (1, 2)) for k, some in enumerate(np.array_split(cut, 4))]
        sheets.append(tiled(random.permutation(np.concatenate(turned))))

    own = crops[examples.classes == c]  # another class upside down may be this one
    if len(own) and not _is_symmetric(own.mean(axis=0)):
        count = _SHEET_SIDE**2 // (rows * columns) + 1
        sheets += [tiled(own[random.integers(len(own), size=count), ::-1]) for _ in range(_SHEETS)]
    return sheets


def _is_symmetric(mean: np.ndarray) -> bool:
    mean = mean - mean.mean()
    return bool((mean * mean[::-1]).sum() >= _SYMMETRIC * (mean**2).sum())
