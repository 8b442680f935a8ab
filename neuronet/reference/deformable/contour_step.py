"""One damped Newton step of a contour. Its constants were chosen on drawn blobs and stars, for few steps."""

from math import sqrt

import numpy as np

from neuronet.compiled import kernel

_SIDEWAYS = 0.2  # the damping along a tangent, against that along the normal
_ROUNDS = 4  # of conjugate gradients


@kernel
def springs_of(
    points: np.ndarray, edges: np.ndarray, pull: float, damping: float, linked: float, held: np.ndarray
) -> np.ndarray:
    """The Hessian, as springs (4, points): xx, yy and xy at each point, and one that links it to the point before.

    A point resists a move along its normal as far as the image's edge is sharp there. The rest is damping; the links,
    which move a `linked` share of the perimeter as one, keep points out of cusps. `held` (2, points) stiffens the
    links, and the points themselves.
    """
    count, perimeter = len(points), 0.0
    springs = np.empty((4, count))
    for i in range(count):
        springs[3, i] = sqrt((points[i, 0] - points[i - 1, 0]) ** 2 + (points[i, 1] - points[i - 1, 1]) ** 2)
        perimeter += springs[3, i]
    for i in range(count):
        j = i + 1 if i + 1 < count else 0
        x, y = (points[j, 0] - points[i - 1, 0]) / 2, (points[j, 1] - points[i - 1, 1]) / 2
        length = sqrt(x * x + y * y) + 1e-9
        normal = (max(edges[i - 1] + 2 * edges[i] + edges[j], 0.0) / 4 + pull * damping * length) / length**2
        anyway = pull * (_SIDEWAYS * damping * length + held[1, i])
        springs[0, i], springs[1, i], springs[2, i] = normal * y * y + anyway, normal * x * x + anyway, -normal * x * y
        springs[3, i] = pull * (damping * (linked * perimeter) ** 2 + 4 * held[0, i]) / (springs[3, i] + 0.01)
    return springs


@kernel
def solved(springs: np.ndarray, basis: np.ndarray, weights: np.ndarray, rest: np.ndarray, reach: float) -> np.ndarray:
    """The coefficients that balance the forces `rest` (2, free), which are used up; cut to move no point past `reach`.

    Wavelets leave the Hessian nearly diagonal, so a few rounds of conjugate gradients suffice.
    """
    free, count = basis.shape
    own = linked = before = 0.0
    for i in range(count):
        own, linked = own + (springs[0, i] + springs[1, i]) / 2, linked + springs[3, i]
    step, way, scaled = np.zeros((2, free)), np.zeros((2, free)), np.zeros((2, free))
    moves, forces = np.zeros((2, count)), np.zeros((2, count))
    for _ in range(_ROUNDS):
        size = curvature = 0.0
        for axis, k in np.ndindex(2, free):
            # Wavelet k turns through about 3.3 k radians.
            scaled[axis, k] = rest[axis, k] / (own + weights[k] + linked * (3.3 * k / count) ** 2)
            size += rest[axis, k] * scaled[axis, k]
        if size <= 1e-4 * before:
            break
        for axis, k in np.ndindex(2, free):
            way[axis, k] = scaled[axis, k] + (size / before if before else 0.0) * way[axis, k]
        along = np.dot(way, basis)
        for axis in range(2):
            for i in range(count):
                forces[axis, i] = springs[axis, i] * along[axis, i] + springs[2, i] * along[1 - axis, i]
            for i in range(count):
                tension = springs[3, i] * (along[axis, i] - along[axis, i - 1])
                forces[axis, i] += tension
                forces[axis, i - 1] -= tension
        pushed, before = np.dot(forces, basis.T), size
        for axis, k in np.ndindex(2, free):
            pushed[axis, k] += weights[k] * way[axis, k]
            curvature += pushed[axis, k] * way[axis, k]
        for axis in range(2):
            for k in range(free):
                step[axis, k] += size / curvature * way[axis, k]
                rest[axis, k] -= size / curvature * pushed[axis, k]
            for i in range(count):
                moves[axis, i] += size / curvature * along[axis, i]
    largest = reach**2
    for i in range(count):
        largest = max(largest, moves[0, i] ** 2 + moves[1, i] ** 2)
    for axis, k in np.ndindex(2, free):
        step[axis, k] *= reach / sqrt(largest)
    return step


@kernel
def moves_of(before: np.ndarray, after: np.ndarray, limits: np.ndarray) -> tuple[float, bool]:
    """The mean move along the normals, and whether a point has passed the limits (left, top, right, bottom)."""
    swept = length = 0.0
    beyond = False
    for i in range(len(before)):
        x, y = before[i, 0] - before[i - 1, 0], before[i, 1] - before[i - 1, 1]
        swept += abs((after[i, 0] - before[i, 0]) * y - (after[i, 1] - before[i, 1]) * x)
        length += sqrt(x * x + y * y)
        beyond |= not (limits[0] <= after[i, 0] <= limits[2] and limits[1] <= after[i, 1] <= limits[3])
    return swept / length, beyond
