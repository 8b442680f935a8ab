"""The settings of HMAX, and their two presets. docs/hmax.md describes them for users."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from neuronet.errors import SettingError, unknown
from neuronet.settings import changed, require_within


@dataclass(frozen=True)
class Settings:
    """The defaults are the preset `tuned`."""

    resize: bool = True  # bring every image to `height`, in its own proportions
    height: int | None = None  # None takes that of the training images, held within `USUAL_HEIGHTS`
    bands: int = 8  # the first so many, each of two sizes of filter
    saturation: float | None = 0.1  # a cell of C1 is divided by its length plus this; None leaves it as it is

    prototypes: int = 1000
    sides: int = 4  # they are shared among the first so many of the sides 4, 8, 12 and 16
    source_band: int = 1  # they are cut from this band, numbered from 0 ...
    source: str | None = None  # ... of the images of this class; None takes the classes in turn
    tuning: float = 2.0  # 2 sigma^2 of a prototype's Gaussian, in units of its mean least distance in training

    components: int | None = 160  # the SVM sees so many principal components of C2; None gives it all
    kernel: Literal["rbf", "linear"] = "rbf"
    gamma: float = 0.25  # of the RBF kernel, where the variances of the inputs add up to 1
    penalty: float = 30.0  # the SVM's C

    def __post_init__(self) -> None:
        require_within(self, _LIMITS)
        if self.source_band >= self.bands:
            raise SettingError(f"source_band counts from 0 and must be below bands, {self.bands}")


USUAL_HEIGHTS = 48, 140  # the largest filter needs 37 rows; the time of an image grows with its area

# fmt: off
_LIMITS: dict[str, tuple[float, float]] = {
    "height": (7, 2048), "bands": (1, 8), "saturation": (1e-6, 1e3), "prototypes": (1, 20_000), "sides": (1, 4),
    "source_band": (0, 7), "tuning": (1e-2, 1e3), "components": (1, 20_000), "gamma": (1e-6, 1e3),
    "penalty": (1e-6, 1e6),
}
# fmt: on

PRESETS = {"tuned": Settings(), "book": Settings(height=140, saturation=None, components=None, kernel="linear")}


def preset(name: str = "tuned", changes: Mapping[str, object] | None = None) -> Settings:
    """A preset with some settings changed. `book` is the memo's model. A misspelt or impossible setting is an error."""
    if name not in PRESETS:
        raise unknown("preset", name, PRESETS)
    return changed(PRESETS[name], changes or {})
