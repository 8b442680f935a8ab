"""Training HMAX: prototypes are cut at random, their tuning is set, and an SVM learns from C2."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuronet.compiled import in_threads
from neuronet.data.checkpoint import NOWHERE, Checkpoint
from neuronet.data.datasets import Data, dataset
from neuronet.data.images import Images
from neuronet.errors import DataError, require_whole, unknown
from neuronet.reference.hmax.features import BandsOf, bands_of, least_distances, saturated
from neuronet.reference.hmax.model import HmaxModel, tuned
from neuronet.reference.hmax.prototypes import SIDES, Prototypes, cut
from neuronet.reference.hmax.s1_c1 import SIZES
from neuronet.reference.hmax.settings import USUAL_HEIGHTS, Settings
from neuronet.reference.hmax.settings import preset as preset_settings
from neuronet.reference.hmax.svm import fit_svm

_LEAST_WIDTH = 1e-9  # for a prototype that every image matches exactly, as a flat one may
_TRIES = 8  # to cut a prototype that is not blank


def cut_prototypes(
    bands: BandsOf, sources: list[np.ndarray], settings: Settings, seed: int, threads: int | None
) -> Prototypes:
    """`sources` has the numbers of the images of each class, and the classes take turns."""
    shares = np.array_split(np.arange(settings.prototypes), min(settings.sides, settings.prototypes))
    sides = np.repeat(SIDES[: len(shares)], [len(share) for share in shares])

    def one(number: int) -> np.ndarray:
        random = np.random.default_rng([seed, number])
        (band,) = bands(random.choice(sources[number % len(sources)]), [settings.source_band])
        patches = (cut(saturated(band, settings), sides[number], random) for _ in range(_TRIES))
        return next((patch for patch in patches if patch.max() > 1e-3), np.zeros((sides[number],) * 2 + (4,)))

    patches = in_threads(one, range(settings.prototypes), threads)
    return Prototypes([np.array([patches[number] for number in share]) for share in shares])


def learn(
    bands: BandsOf,
    labels: np.ndarray,
    settings: Settings,
    seed: int,
    threads: int | None = None,
    checkpoint: Checkpoint = NOWHERE,
) -> HmaxModel:
    """A model from the C1 of the training images, which several models may share, and their labels."""
    require_whole("seed", seed, 0)
    distinct, classes = np.unique(labels, return_inverse=True)
    if len(names := tuple(map(str, distinct))) < 2:
        raise DataError(f"HMAX needs at least two classes, and has only {names[0]!r}; add one of background images")
    if settings.source is not None and settings.source not in names:
        raise unknown("source", settings.source, names)
    sources = [np.flatnonzero(classes == c) for c, name in enumerate(names) if settings.source in (None, name)]
    prototypes = cut_prototypes(bands, sources, settings, seed, threads)
    if not any(group.any() for group in prototypes.groups):
        raise DataError(
            "every prototype is blank: the training images are flat, or smaller than the filters of source_band, "
            f"which need {SIZES[2 * settings.source_band]} pixels each way"
        )
    distances = least_distances(prototypes, bands, len(classes), settings, threads, checkpoint)
    widths = np.maximum(settings.tuning * distances.mean(axis=0, dtype=float), _LEAST_WIDTH).astype(np.float32)
    gamma = settings.gamma if settings.kernel == "rbf" else 0
    svm = fit_svm(tuned(distances, widths), classes, gamma, settings.penalty, settings.components)
    return HmaxModel(settings, names, prototypes, widths, svm)


def with_height(settings: Settings, images: Images) -> Settings:
    """The settings with the height that they leave open taken from the training images."""
    if not settings.resize or settings.height is not None:
        return settings
    (rows, columns), (least, most) = np.median([image.shape for image in images], axis=0), USUAL_HEIGHTS
    # Tall images are raised further, so that the filters fit across them too.
    return replace(settings, height=round(min(max(rows, least, least * rows / columns), most)))


def fit(
    images: Images,
    labels: np.ndarray,
    settings: Settings,
    seed: int,
    threads: int | None = None,
    checkpoint: Checkpoint = NOWHERE,
) -> HmaxModel:
    settings = with_height(settings, images)
    return learn(bands_of(images, settings), labels, settings, seed, threads, checkpoint)


def train_hmax(
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    preset: str = "tuned",
    seed: int = 0,
    checkpoint: Checkpoint = NOWHERE,
    **changes: object,
) -> HmaxModel:
    """HMAX's side of `neuronet.train_classifier`, which describes the parameters."""
    settings, examples = preset_settings(preset, changes), dataset(data, labels)
    names, classes = examples.classes()
    return fit(examples.images, names[classes], settings, seed, checkpoint=checkpoint)
