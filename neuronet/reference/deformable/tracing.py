"""Templates made from a picture of the object: its main outline, and its main stroke."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from neuronet.data.images import ImageSource, load_image
from neuronet.errors import DataError
from neuronet.reference.deformable.polygons import arc_lengths, crosses_itself, resampled
from neuronet.vision.framing import border_pixels

_SIDE = 160  # pictures are traced at about this size, if they are smaller
_STROKE = 7  # the least area of a stroke, in squares of its half width; a disc has 3.14
_ALL_ROUND = np.ones((3, 3), bool)


def contour_of(picture: ImageSource) -> np.ndarray:
    """128 points (x, y) around the largest figure, lighter or darker than its ground, with its holes filled."""
    grey, zoom = _enlarged(picture)
    figure = np.pad(_figure(grey), 1)
    while True:
        outline = ndimage.gaussian_filter1d(_boundary(ndimage.binary_fill_holes(figure)), zoom, axis=0, mode="wrap")
        if not crosses_itself(points := resampled(outline, 128, closed=True)):
            return (points - 0.5) / zoom - 0.5
        figure[1:-1, 1:-1] = ndimage.binary_dilation(figure, _ALL_ROUND)[1:-1, 1:-1]  # a neck was too thin


def curve_of(picture: ImageSource) -> np.ndarray:
    """Points (x, y), about two pixels apart, along the longest stroke. Without strokes, along the strongest ridge."""
    grey, zoom = _enlarged(picture)
    figure = _figure(grey)
    depth = ndimage.distance_transform_edt(np.pad(figure, 1))[1:-1, 1:-1]
    plain = np.subtract(*np.percentile(border_pixels(grey[None]), (60, 10))) < 0.015 * np.ptp(grey)
    if not plain and figure.sum() < _STROKE * depth.max() ** 2:
        depth = max((_strongest_ridge(sign * grey) for sign in (1, -1)), key=np.sum)
        figure = depth > 0 if depth.any() else figure
    depth = ndimage.gaussian_filter(depth, max(zoom / 2, 1))
    path = _spine(figure, depth)
    # At both ends the spine runs down to the rim. That is cut off, unless little else is left, as of a dot.
    along, span = depth[path[:, 1], path[:, 0]], max(zoom, 2)
    rise = (along[span:] - along[:-span]) / span / along.max() * ndimage.distance_transform_edt(figure).max()
    first, last = np.argmax(np.append(rise < 0.4, True)), len(path) - np.argmax(np.append(rise[::-1] > -0.4, True))
    path = path[first:last] if last - first > len(path) / 3 else path
    path = ndimage.gaussian_filter1d(path + 0.5, span, axis=0, mode="nearest") / zoom
    if (length := arc_lengths(path)[-1]) < 4:  # a dot: a short line across it
        path = (np.argwhere(figure).mean(axis=0)[::-1] + 0.5) / zoom + [(-2, 0), (2, 0)]
    return resampled(path - 0.5, round(length / 2) + 2)


def _enlarged(picture: ImageSource) -> tuple[np.ndarray, int]:
    grey = load_image(picture).astype(np.float32)
    if np.ptp(grey) == 0:
        raise DataError("picture: it is flat, so there is nothing to trace")
    zoom = min(max(_SIDE // max(grey.shape), 1), 6)
    return ndimage.zoom(grey, zoom, order=1, mode="nearest", grid_mode=True), zoom


def _heaviest(mask: np.ndarray, weights: np.ndarray) -> np.ndarray:
    patches = ndimage.label(mask, _ALL_ROUND)[0]
    return mask & (patches == np.bincount(patches[mask], weights[mask], 1).argmax())


def _figure(grey: np.ndarray) -> np.ndarray:
    """The main patch on the side of the two means' midpoint that is the rarer on the border."""
    level = (grey.min() + grey.max()) / 2
    for _ in range(20):
        level = (grey[grey > level].mean() + grey[grey <= level].mean()) / 2
    light = grey > level
    figure = light if border_pixels(light[None]).mean() < light.mean() else ~light
    return _heaviest(figure, 0.2 + _central(grey.shape))


def _central(shape: tuple[int, ...]) -> np.ndarray:
    return np.outer(*(np.hanning(side + 2)[1:-1] for side in shape))


def _strongest_ridge(grey: np.ndarray) -> np.ndarray:
    """How sharply the picture falls away on both sides, on the one patch where that is most, near the middle."""
    sigma = np.sqrt(grey.size) / 16
    yy, xy, xx = (ndimage.gaussian_filter(grey, sigma, order, mode="nearest") for order in ((2, 0), (1, 1), (0, 2)))
    slope = ndimage.gaussian_gradient_magnitude(grey, sigma, mode="nearest")
    # The shoulder of an edge is curved too, but slopes.
    sharp = (np.hypot((xx - yy) / 2, xy) - (xx + yy) / 2 - slope / sigma).clip(0) * _central(grey.shape)
    return sharp * _heaviest(sharp > 0.2 * sharp.max(), sharp)


def _boundary(figure: np.ndarray) -> np.ndarray:
    """The corners (x, y) of the pixels around a patch that touches no border, walked with the patch on the right."""
    row, column = np.argwhere(figure)[0]
    corners = [first := complex(column - 0.5, row - 0.5)]
    heading: complex = 1
    while (corner := corners[-1] + heading) != first:
        corners.append(corner)
        left, right = (corner + heading * side for side in (0.5 - 0.5j, 0.5 + 0.5j))
        if figure[round(left.imag), round(left.real)]:
            heading *= -1j
        elif not figure[round(right.imag), round(right.real)]:
            heading *= 1j
    return np.array(corners).view(np.float64).reshape(-1, 2)


def _spine(figure: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """The longest path in the tree that joins a patch's pixels through the deepest places. It opens each loop once."""
    pixels = np.argwhere(figure)
    numbers = np.full(np.add(figure.shape, 2), -1)
    numbers[1:-1, 1:-1][figure] = np.arange(len(pixels))
    others = np.array([numbers[tuple((pixels + step).T)] for step in ((1, 2), (2, 0), (2, 1), (2, 2))])
    one, other, deep = np.nonzero(others >= 0)[1], others[others >= 0], depth[figure]
    links = sparse.csr_matrix((1 / (deep[one] + deep[other] + 1e-6), (one, other)), (len(pixels),) * 2)
    tree = csgraph.minimum_spanning_tree(links).tocoo()
    tree.data = np.hypot(*(pixels[tree.row] - pixels[tree.col]).T) / tree.data  # length times depth
    end = csgraph.dijkstra(tree, False, 0).argmax()
    lengths, before = csgraph.dijkstra(tree, False, end, return_predecessors=True)
    path = [lengths.argmax()]
    while path[-1] != end:
        path.append(before[path[-1]])
    return pixels[path, ::-1]
