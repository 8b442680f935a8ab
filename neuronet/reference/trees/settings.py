"""The settings of randomized trees, and their two presets. docs/trees.md describes them for users."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Literal

from neuronet.errors import SettingError, unknown
from neuronet.settings import changed, require_within
from neuronet.vision.warp import Jitter

Aggregate = Literal["average", "vote", "log"]

LARGEST_SAMPLE = 65_535  # answers are counted in 16 bits


@dataclass(frozen=True)
class Growth:
    """How a forest grows, on any binary features (section 9.1)."""

    trees: int = 100  # N
    queries: int = 128  # Q
    sample: int = 200  # the most data points that choose a node's query
    second: int | None = 1  # m: a node splits if two classes have this many data points; None grows with the data
    depth: int | None = None  # the most queries on a path
    kept: int = 10  # the most classes that a leaf remembers
    boost: float = 0.0  # a tree's errors have their weight multiplied by (1 / e) ** boost
    aggregate: Aggregate = "average"  # equation 9.4, equation 9.5, or the sum of logarithms before 9.4

    def __post_init__(self) -> None:
        require_within(self, _LIMITS)


@dataclass(frozen=True)
class Settings(Growth):
    """Trees on images. The defaults are the preset `tuned`, with absolute arrangements."""

    queries: int = 1024
    sample: int = 400
    second: int | None = None
    boost: float = 1.0

    preprocessing: Literal["frame", "box", "nist", "none"] = "frame"
    grid: int = 32  # the side of the reference grid G
    upright: bool | None = None  # remove slant; None does so if the training images gain by it

    # Local features (section 9.2). The names are the network's.
    features: Literal["edges", "codes"] = "edges"  # the 264 generic ones, or micro-image codes
    edge_tests: int = 5
    edge_contrast: int = 24
    regions: Literal["wedges", "boxes"] = "boxes"
    region_reach: int = 3
    region_side: int = 2
    wedge_angle: float = 45
    code_side: int = 4
    code_depth: int = 5

    # Their arrangements.
    arrangements: Literal["absolute", "relational"] = "absolute"
    spread: int = 10  # s, in pixels
    spreads: int = 3  # more give each location so many sizes of box, from s down to half of s
    stride: int = 1  # between the locations z
    wedges: int = 16  # K_w
    pool: int | None = 8192  # the trees see only so many of the predictors that vary; None gives them all

    # Perturbed copies of the training images; see `Jitter`.
    views: int = 480_000  # copies make up about this number of data points ...
    copies: int = 24  # ... with at most so many for an image, itself included
    shift: float = 0.75
    rotation: float = 0.1
    scale: float = 0.1
    stretch: float = 0.15
    shear: float = 0.1
    bend: float = 0.7
    clutter: int = 0  # the most pieces of other images that are strewn over a copy
    looks: int = 5  # an image is classified as it is, and through fixed small perturbations to make up this number

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.grid % 2 or self.wedges % 2:
            raise SettingError(f"grid and wedges must be even, not {self.grid} and {self.wedges}")
        if self.preprocessing == "none" and self.arrangements == "absolute":
            raise SettingError("absolute arrangements need a reference grid, so preprocessing cannot be none")

    @property
    def jitter(self) -> Jitter:
        return Jitter(self.shift, self.rotation, self.scale, self.stretch, self.shear, self.bend)


# fmt: off
_LIMITS: dict[str, tuple[float, float]] = {
    "trees": (1, 100_000), "queries": (1, 1 << 20), "sample": (2, LARGEST_SAMPLE), "second": (1, 1 << 30),
    "depth": (0, 1 << 30), "kept": (1, 1 << 16), "boost": (0, 4),
    "grid": (8, 256), "edge_tests": (1, 6), "edge_contrast": (0, 254), "region_reach": (1, 32), "region_side": (1, 32),
    "wedge_angle": (1, 360), "code_side": (2, 8), "code_depth": (1, 8),
    "spread": (1, 256), "spreads": (1, 8), "stride": (1, 256), "wedges": (4, 64), "pool": (1, inf),
    "views": (1, 1 << 30), "copies": (1, inf), "clutter": (0, 100), "looks": (1, 17),
    **dict.fromkeys(("shift", "rotation", "scale", "stretch", "shear", "bend"), (0, 100)),
}
# fmt: on

TUNED = Settings()

BOOK = Settings(
    queries=100,
    second=3,
    sample=200,
    boost=0.0,
    preprocessing="box",
    upright=False,
    edge_contrast=7,
    regions="wedges",
    region_reach=4,
    spread=15,
    pool=None,
    spreads=1,
    copies=1,
    looks=1,
)

PRESETS = {
    "tuned": {
        "absolute": TUNED,
        "relational": replace(TUNED, arrangements="relational", queries=256, sample=200, boost=0.5, views=120_000),
    },
    "book": {"absolute": BOOK, "relational": replace(BOOK, arrangements="relational", queries=200)},
}


def preset(name: str = "tuned", changes: Mapping[str, object] | None = None) -> Settings:
    """A preset, for the kind of arrangements that `changes` asks for. A misspelt or impossible setting is an error."""
    if name not in PRESETS:
        raise unknown("preset", name, PRESETS)
    changes = changes or {}
    kind = changed(TUNED, {"arrangements": changes.get("arrangements", "absolute")}).arrangements
    return changed(PRESETS[name][kind], changes)
