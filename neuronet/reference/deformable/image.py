"""The deformable image with the Gaussian data model (section 5.3), and its linearized form (section 5.5)."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import correlate1d, gaussian_filter

from neuronet.data.images import ImageSource, load_image
from neuronet.errors import DataError
from neuronet.reference.deformable.field_basis import FieldBasis
from neuronet.reference.deformable.fit import Pose, check_start
from neuronet.reference.deformable.sampling import Spline, attention, on_image, pixels_of, registered, softened
from neuronet.reference.deformable.warping import UNMOVED, Local, WarpFit, Warping, lowered, posterior, verdict
from neuronet.settings import changed, require_within
from neuronet.vision.templates import Template, checked_picture, crop_anchors

_LEAST_VARIANCE = 1.0  # squared grey levels: even a perfect fit leaves the rounding of pixels
_ALIKE = 0.4  # the least correlation of a fit that has converged
_SAMPLES = 8  # to a wavelet, on the blurred images
_HASTE = 10  # times the tolerance, on those
_SMALLEST = 12  # pixels a side, of the most blurred


@dataclass(frozen=True)
class ImageSettings(Warping):
    shading: float | None = None  # pixels: variations that are wider are lighting, and are taken from both pictures

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within(self, {"shading": (0.5, 1000)})


@dataclass(frozen=True, eq=False, kw_only=True)
class ImageFit(WarpFit):
    """Its cost is minus the log of the likelihood ratio against a flat image, plus the prior's."""

    model: ClassVar[str] = "image"


class Gaussian:
    """I(x) = a F(x + U(x)) + b + noise, where each pixel has a weight.

    The gain a >= 0, the offset b and the noise's variance take their best values at each U. They then drop out of
    the gradient, and the sum of squares becomes its logarithm. One pixel here is `stride` of the displacement.
    """

    def __init__(self, template: np.ndarray, data: np.ndarray, weights: np.ndarray, stride: int = 1) -> None:
        self._template, self._stride, self._count = Spline(template[None]), stride, max(float(weights.sum()), 1)
        self._weights, self._roots = weights, None if (weights == 1).all() else np.sqrt(weights)
        self._data = self._centred(softened(data))
        self._energy = float(np.vdot(self._data, self._data))

    def _centred(self, values: np.ndarray) -> np.ndarray:
        if self._roots is None:
            return values - values.mean()
        return (values - np.vdot(values, self._weights) / max(self._weights.sum(), 1e-300)) * self._roots

    def correlation(self, field: np.ndarray) -> float:
        values = self._centred(self._template(field / self._stride)[0, 0])
        return float(np.vdot(values, self._data) / max(np.sqrt(np.vdot(values, values) * self._energy), 1e-9))

    def __call__(self, field: np.ndarray) -> Local:
        sampled = self._template(field if self._stride == 1 else field / self._stride)[:, 0]
        residual, slopes = self._centred(sampled[0]), sampled[1:] if self._roots is None else sampled[1:] * self._roots
        gain = max(np.vdot(residual, self._data), 0) / max(np.vdot(residual, residual), 1e-9)
        residual *= gain
        residual -= self._data
        variance = np.vdot(residual, residual) / self._count + _LEAST_VARIANCE
        cost = self._count / 2 * np.log(variance / (self._energy / self._count + _LEAST_VARIANCE))
        residual *= gain / self._stride / variance

        def tensor() -> np.ndarray:
            scaled, out = slopes * (gain / self._stride / np.sqrt(variance)), np.empty((3, *residual.shape))
            np.multiply(scaled, scaled[0], out[:2])
            np.square(scaled[1], out[2])
            return out

        return Local(float(cost), slopes * residual, tensor)


def _halved(image: np.ndarray) -> np.ndarray:
    taps = np.array([1, 4, 6, 4, 1]) / 16
    return correlate1d(correlate1d(image, taps, 1, np.float64, "nearest")[:, ::2], taps, 0, mode="nearest")[::2]


def _approach(
    template: np.ndarray, data: np.ndarray, weights: np.ndarray, bases: list[FieldBasis], settings: Warping
) -> np.ndarray:
    """The coarse levels, on blurred and smaller images: they are quick, and feel a match from further away."""

    def halvings(basis: FieldBasis) -> int:
        room = min(max(data.shape) / max(basis.weights.shape) / _SAMPLES, min(data.shape) / _SMALLEST)
        return max(int(np.log2(room)), 1 if min(data.shape) >= 2 * _SMALLEST else 0)

    pairs, u = [(template, data)], np.zeros((2, 1, 1))
    settings = replace(settings, tolerance=min(_HASTE * settings.tolerance, 1))
    for count, group in groupby(bases, halvings):
        while len(pairs) <= count:
            pairs.append((_halved(pairs[-1][0]), _halved(pairs[-1][1])))
        stride = 2**count
        term = Gaussian(*pairs[count], weights[::stride, ::stride], stride)
        u = lowered(term, [basis.every(stride) for basis in group], u, settings).coefficients
    return u


def fit_image(
    image: ImageSource, template: Template | ImageSource, pose: Pose | ArrayLike | None = None, **settings: object
) -> ImageFit:
    """Deform a picture until its grey levels match the image's, whatever their brightness and contrast.

    Parameters
    ----------
    template
        A picture of any size from 4 by 4, or a learned `Template`, whose mean is used.
    pose
        Where the template starts in the image. By default their upper left corners meet.
    **settings
        Fields of `ImageSettings`. `method` is "linearized" or "descent".
    """
    chosen, pixels, start = changed(ImageSettings(), settings), load_image(image), Pose.of(pose)
    picture = template.mean if isinstance(template, Template) else checked_picture(template)
    if not np.ptp(picture):
        raise DataError("template: it is flat, so there is nothing to match")
    if not (seen := on_image(start, picture.shape, pixels.shape)).all():
        check_start(start(pixels_of(picture.shape)), pixels.shape)
    data, bases = registered(pixels, start.sampling[None], picture.shape)[0], chosen.bases(picture.shape)
    anchors = template.anchors if isinstance(template, Template) else crop_anchors(picture.shape)
    flat, weights = not np.ptp(data[seen]), seen * attention(picture.shape, anchors, chosen.focus)
    if chosen.shading is not None:
        picture, data = (each - gaussian_filter(each, chosen.shading, output=np.float64) for each in (picture, data))
    term, finest, u = Gaussian(picture, data, weights), bases[-1], np.zeros((2, *bases[-1].weights.shape))
    costs, field, outcome = [posterior(term, finest, u)[0]], finest.field(u), UNMOVED
    if not flat:
        near = finest.extended(_approach(picture, data, weights, bases, chosen))
        if (cost := posterior(term, finest, near)[0]) < costs[0]:
            u, costs = near, [*costs, cost]
        u, more, settled = lowered(term, [finest], u, chosen)
        costs, field = costs + more, finest.field(u)
        outcome = verdict(field, settled, costs[-1] < 0 and term.correlation(field) > _ALIKE)
    return ImageFit(
        image=pixels,
        pose=start,
        placed=start,
        history=np.array(costs),
        displacement=np.moveaxis(field[::-1], 0, 2),
        correlation=term.correlation(field),
        **outcome,
    )
