"""The settings of a fragment hierarchy, and their two presets. docs/fragments.md describes them for users."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Literal

from neuronet.errors import SettingError, unknown
from neuronet.settings import changed, require_within
from neuronet.vision.search import Scales
from neuronet.vision.warp import Jitter

LONGEST = 128  # side of a fragment: sums of squared grey levels then fit in 31 bits


@dataclass(frozen=True)
class Settings:
    """The defaults are the preset `tuned`."""

    object: str | None = None  # of two classes, the one that the hierarchy describes; None lets the images decide
    grid: int | None = None  # images are reduced to about the area of a square of this side: 56, or 40 for a detector
    softening: float = 4.0  # grey levels of noise that a correlation assumes in each window

    # Candidates.
    candidates: int = 2000  # for the top level ...
    part_candidates: int = 100  # ... and for the parts of each fragment
    sources: int | None = None  # the most examples of each class that they are cut from
    foreign: float = 0.1  # the share that is cut from the other class
    smallest: float = 0.1  # sides at the top level, as shares of the grid's mean side
    largest: float = 0.32
    smallest_part: float = 0.4  # sides below it, as shares of the parent's
    largest_part: float = 0.7
    stride: float = 0.0  # between the places where they are cut, as a share of their sides

    # Selection.
    reach: float | None = 0.25  # the most that a candidate is sought from where it was cut; None is everywhere
    screen: int | None = 128  # so many images thin out the candidates before the rest are scored
    sample: int = 256  # the most examples of each class that choose fragments
    fragments: int = 48  # the most at the top level ...
    parts: int = 4  # ... and below each fragment
    least_gain: float = 0.0  # bits
    depth: int = 2  # levels below the root
    relax: float = 1.2  # a fragment's threshold is lowered until it gives so many times as many windows
    rivals: float = 1.0  # the fewest windows of the other class, for each of the fragment's own

    # Regions of interest.
    roi_step: int = 2  # pixels, between the heights and widths that are tried
    roi_largest: float = 0.65  # as a share of the parent's sides
    roi_refit: bool = True  # each box gets its own best threshold

    # Weights.
    start: Literal["even", "random"] = "even"
    rounds: int = 2  # of tracing positions and fitting weights
    goal: float = 0.0  # a mean squared error that ends the rounds
    decay: float = 0.3
    most: int = 3000  # examples of each class

    # Perturbed copies; see `Jitter`.
    examples: int = 256  # copies bring a class up to this number
    shift: float = 1.0
    rotation: float = 0.06
    scale: float = 0.08

    # Scenes; see `Scales`.
    mining: int = 2  # rounds of training against false detections
    largest_scale: float = 1.0
    smallest_scale: float | None = None
    scale_step: float = 1.2
    threshold: float = 0.0
    cluster_overlap: float = 0.3

    def __post_init__(self) -> None:
        require_within(self, _LIMITS)
        for low, high in (("smallest", "largest"), ("smallest_part", "largest_part"), _SCALES):
            if (getattr(self, low) or 0) > getattr(self, high):
                raise SettingError(f"{low} must not be above {high}, which is {getattr(self, high)}")

    @property
    def jitter(self) -> Jitter:
        return Jitter(self.shift, self.rotation, self.scale, 0, 0, 0)

    @property
    def scales(self) -> Scales:
        return Scales(self.largest_scale, self.smallest_scale, self.scale_step)


_SCALES = ("smallest_scale", "largest_scale")
SEARCH = (*_SCALES, "scale_step", "threshold", "cluster_overlap")

# fmt: off
_LIMITS: dict[str, tuple[float, float]] = {
    "grid": (8, 256), "softening": (0, 255),
    "candidates": (1, 100_000), "part_candidates": (1, 100_000), "sources": (1, inf), "screen": (4, inf),
    "sample": (2, 100_000), "most": (2, inf), "examples": (0, 100_000), "fragments": (1, 1000), "parts": (2, 100),
    "depth": (1, 6), "relax": (1, 100), "rivals": (0, 100), "roi_step": (2, 256), "rounds": (1, 100), "goal": (0, 4),
    "decay": (1e-6, 1e6), "shift": (0, 100), "mining": (0, 20), "scale_step": (1.01, 100),
    **dict.fromkeys(_SCALES, (0.001, 8)), "roi_largest": (0, 2),
    **dict.fromkeys(("smallest", "largest", "smallest_part", "largest_part"), (0.01, 1)),
    **dict.fromkeys(("foreign", "stride", "reach", "least_gain", "rotation", "scale", "cluster_overlap"), (0, 1)),
}
# fmt: on

PRESETS = {
    "tuned": Settings(),
    "book": Settings(
        grid=64,
        softening=0.0,
        part_candidates=2000,
        sources=10,
        foreign=0.5,
        smallest=0.125,
        largest=0.5,
        smallest_part=0.5,
        largest_part=0.5,
        stride=0.25,
        reach=None,
        screen=None,
        sample=1000,
        fragments=10,
        parts=10,
        least_gain=0.08,
        depth=2,
        rivals=0.0,
        roi_step=4,
        roi_refit=False,
        start="random",
        rounds=5,
        goal=0.1,
        examples=0,
        mining=0,
        largest_scale=1.5,
        scale_step=1.25,
    ),
}


def preset(name: str = "tuned", changes: Mapping[str, object] | None = None) -> Settings:
    """A misspelt or impossible setting is an error."""
    if name not in PRESETS:
        raise unknown("preset", name, PRESETS)
    return changed(PRESETS[name], changes or {})
