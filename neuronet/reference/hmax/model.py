"""HMAX with its prototypes and its SVM. Each stage is a method."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

from neuronet.data.files import FilePath
from neuronet.data.images import ImageSource, Sources, load_image, one_or_many
from neuronet.errors import SettingError, require_whole
from neuronet.reference.hmax.features import bands_of, least_distances, resized, saturated
from neuronet.reference.hmax.prototypes import Matches, Prototypes
from neuronet.reference.hmax.s1_c1 import SIZES, c1, s1
from neuronet.reference.hmax.settings import Settings
from neuronet.reference.hmax.svm import Svm
from neuronet.tabular import counted
from neuronet.vision.predictions import Predictions
lazy from neuronet.reference.hmax.storage import save
lazy from neuronet.view.hmax import plot_stages


def tuned(distances: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Gaussian tuning, from squared distances and 2 sigma^2."""
    return np.exp(-distances / widths)


@dataclass(frozen=True, eq=False, repr=False)
class HmaxModel:
    """Made by `train_hmax` or `load`. It may be used from several threads at once."""

    settings: Settings
    labels: tuple[str, ...]
    prototypes: Prototypes
    widths: np.ndarray  # 2 sigma^2 of each prototype
    svm: Svm

    def __repr__(self) -> str:
        sizes = counted(len(self.prototypes), "prototype"), counted(self.settings.bands, "band")
        return f"<HmaxModel: {' in '.join(sizes)}, for {len(self.labels)} classes>"

    def prepared(self, image: ImageSource) -> np.ndarray:
        """The grey image that S1 sees."""
        return resized(load_image(image), self.settings)

    def s1(self, image: ImageSource) -> np.ndarray:
        """The response of each filter, as (size, row, column, orientation)."""
        own = self.prepared(image)
        return np.stack([s1(own, size) for size in SIZES[: 2 * self.settings.bands]])

    def c1(self, image: ImageSource) -> list[np.ndarray]:
        """Each band as S2 sees it, as (row, column, orientation)."""
        own = self.prepared(image)
        return [saturated(c1(own, band), self.settings) for band in range(self.settings.bands)]

    def s2(self, image: ImageSource, prototype: int) -> list[np.ndarray]:
        """The response of one prototype at each cell of each band, from 0 to 1."""
        require_whole("prototype", prototype, 0, len(self.prototypes) - 1)
        return [tuned(self.prototypes.distances(band, prototype), self.widths[prototype]) for band in self.c1(image)]

    def matches(self, image: ImageSource) -> Matches:
        """Where each prototype responds most, and its squared distance from C1 there."""
        return self.prototypes.matches(self.c1(image))

    def c2(self, images: Sources, threads: int | None = None) -> np.ndarray:
        """The greatest response of each prototype in one image or many, as (image, prototype)."""
        own = one_or_many(images)
        bands = bands_of(own, self.settings, threads if len(own) == 1 else 1)
        return tuned(least_distances(self.prototypes, bands, len(own), self.settings, threads), self.widths)

    def margins(self, images: Sources, threads: int | None = None) -> np.ndarray:
        """Each class's least decision value against another, in the order of `labels`. The greatest wins."""
        return self.svm.margins(self.c2(images, threads))

    def classify(self, images: Sources) -> Predictions:
        """Name the object in each image. The score is 0.5 on the SVM's boundary, and 0.88 on its margin."""
        margins = self.margins(images)
        return Predictions(np.array(self.labels)[margins.argmax(axis=1)], (1 + np.tanh(margins.max(axis=1))) / 2)

    def plot(self, image: ImageSource, band: int = 0, prototype: int | None = None) -> Figure:
        """Every stage for one image: S1 and C1 in one band, S2 for one prototype, and C2."""
        return plot_stages(self, image, band, prototype)

    def detect(self, image: ImageSource, threshold: float | None = None, target: object = None) -> Any:
        raise SettingError("this model is a classifier, with no object models; make one with `train detector`")

    def save(self, path: FilePath) -> None:
        save(self, path)
