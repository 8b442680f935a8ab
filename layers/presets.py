"""Every parameter of the network, and the two presets. docs/settings.md describes them for users."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from neuronet.engine.rules import MOST_STATES
from neuronet.errors import SettingError, require_share, require_whole, unknown
from neuronet.settings import changed
from neuronet.vision.warp import Jitter


@dataclass(frozen=True)
class Settings:
    """The defaults are the `tuned` preset for a classifier."""

    grid: int = 32  # the side of the reference grid G; long objects get a grid of the same area
    upright: bool | None = None  # remove slant from isolated images; None does so if the training images gain by it
    span: float = 0.42  # of the grid's side, for the longer extent of the three anchors

    # E, C and F
    edge_tests: int = 5
    edge_contrast: int = 24
    regions: Literal["wedges", "boxes"] = "boxes"
    region_reach: int = 3  # the radius of a wedge, or the distance to the centre of a box
    wedge_angle: float = 45  # in degrees; 45 makes the four wedges disjoint
    region_side: int = 2  # of a box
    c_threshold: int = 0  # a unit of C needs more edges than this
    plain_edges: bool = True  # F also holds the 8 edges

    # W
    spread: int = 6  # the side of N_s(z)
    stride: int = 2

    # A, and learning in W -> A
    units: int | None = None  # |A_c|; None shares out `all_units`
    all_units: int = 256
    least_units: int = 6
    networks: int = 1  # more are boosted: each learns in turn in an A module of its own
    overlap: float = 0  # P_A: each class is a random share of `all_units`, as in the book; 0 gives disjoint subsets
    a_threshold: float = 0  # theta_A
    wa_share: float = 1.0  # P_WA
    wa_efficacy: float = 2  # J^WA
    inhibition: float = 1
    rule: Literal["field", "plain"] = "field"  # equation 11.8 or 11.3
    margin: float = 20  # theta_A k_p
    depression_margin: float | None = 10  # None depresses at any field
    transfer: Literal["ramp", "steps"] = "steps"  # equation 11.4, or half the efficacy above each of L and H
    low: int = 6  # L
    high: int = 8  # H
    top: int = 15  # S_max
    start: int = 8
    potentiation: int = 1  # c+
    depression: int = 1  # c-
    chance: float = 0.25
    halvings: int = 4  # of the chance, over the course of training
    passes: int | None = None  # None makes about `presentations`, in 5 to `most_passes`
    most_passes: int = 60
    presentations: int = 480_000

    # Each presentation is a copy deformed within these ranges; see `Jitter`.
    shift: float = 0.75
    rotation: float = 0.07
    scale: float = 0.07
    stretch: float = 0.1
    shear: float = 0.07
    bend: float = 0.5
    lighting: float = 0  # how much the light, focus and noise of a photograph change
    mirror: bool | None = False  # show photographs mirrored too; None does so if the objects are symmetric

    # M, and learning in A -> M
    features: int = 64  # n
    complexity: int | None = None  # n_r of arrangements that M primes in C; None uses the fixed pairs of F
    selection: Literal["strongest", "random"] = "strongest"
    model_stride: int = 2
    model_spread: int = 3  # the side of the region of F that drives a unit of M
    am_share: float = 1.0  # P_AM
    am_potentiation: int = 1
    am_depression: int = 1
    am_low: int = 0
    am_high: int = 254
    am_top: int = 254
    m_threshold: float = 0  # as a share of the field that the whole class subset can give
    model_examples: int = 120  # presentations for each class
    contrast_models: bool = True  # as many background images depress A -> M

    # Q and S
    pose_scale: float = 0.1
    pose_rotation: float = 0.1
    pose_boxes: bool = True  # B_z is the box around the pose range
    tau: int | None = None  # None learns it from `miss_rate`
    miss_rate: float = 0.004
    candidate_rate: float = 0  # tau is lowered while S selects at most this share of the pixels of scenery
    peak_radius: int = 1  # only local maxima of S are gated

    # Scenes
    clusters: int = 0  # with more than four times as many classes, `detect` evokes so many clusters of them instead
    cluster_miss_rate: float = 0.03  # above `miss_rate`, for A names an object from beside its centre too
    largest_scale: float = 1.0
    smallest_scale: float | None = None  # None goes on until the grid covers the image
    scale_step: float = 1.2
    overhang: float = 1.0  # the grid may be this many times as large as the image, by default
    negatives: float = 0.0  # background windows for each example in W -> A
    clutter: int = 0  # the most pieces strewn over an example on a plain ground
    rounds: int = 0  # of learning against the network's own false detections
    searched: int = 120_000  # the most candidates that a round looks at
    threshold: float = 0.5  # the least score of a detection
    cluster_overlap: float = 0.3  # of the smaller box, beyond which the weaker of two detections is dropped

    def __post_init__(self) -> None:
        for name, (low, high) in _WHOLE.items():
            if (value := getattr(self, name)) is not None:
                require_whole(name, value, low, getattr(self, high) if isinstance(high, str) else high)
        for name in ("span", "wa_share", "am_share", "chance"):
            require_share(name, getattr(self, name))
        for name in (
            "pose_scale",
            "pose_rotation",
            "miss_rate",
            "cluster_miss_rate",
            "candidate_rate",
            "overlap",
            "m_threshold",
            "cluster_overlap",
        ):
            if not 0 <= getattr(self, name) < 1:
                raise SettingError(f"{name} must be at least 0 and below 1, not {getattr(self, name)}")
        for name in ("shift", "rotation", "scale", "stretch", "shear", "bend", "lighting", "negatives"):
            if not 0 <= getattr(self, name) <= 100:
                raise SettingError(f"{name} must be at least 0 and at most 100, not {getattr(self, name)}")
        if not 0 < self.wedge_angle <= 360:
            raise SettingError(f"wedge_angle must be above 0 and at most 360, not {self.wedge_angle}")
        if self.overlap and (self.units or 0) > self.all_units:
            raise SettingError(f"with overlap, units must be at most all_units, not {self.units}")
        if self.grid % 2:
            raise SettingError(f"grid must be even, not {self.grid}")
        if not 1 <= self.overhang <= 4:
            raise SettingError(f"overhang must be from 1 to 4, not {self.overhang}")
        if self.scale_step < 1.01:
            raise SettingError(f"scale_step must be at least 1.01, not {self.scale_step}")
        if (
            not 0
            < (self.largest_scale if self.smallest_scale is None else self.smallest_scale)
            <= self.largest_scale
            <= 8
        ):
            raise SettingError("scales must satisfy 0 < smallest_scale <= largest_scale <= 8")

    @property
    def jitter(self) -> Jitter:
        return Jitter(self.shift, self.rotation, self.scale, self.stretch, self.shear, self.bend)


# The least value, and the greatest or the setting that it may not exceed.
_WHOLE: dict[str, tuple[int, int | str | None]] = {
    "grid": (8, 256),
    "edge_tests": (1, 6),
    "edge_contrast": (0, 254),
    "top": (1, MOST_STATES),
    "am_top": (1, MOST_STATES),
    "high": (0, "top"),
    "low": (0, "high"),
    "am_high": (0, "am_top"),
    "am_low": (0, "am_high"),
    **dict.fromkeys(("region_reach", "region_side", "spread", "stride", "model_stride", "model_spread"), (1, "grid")),
    **dict.fromkeys(("units", "all_units", "least_units", "features", "model_examples", "tau"), (1, 1_000_000)),
    **dict.fromkeys(("passes", "most_passes", "presentations"), (1, None)),
    "networks": (1, 100),
    **dict.fromkeys(("start", "potentiation", "depression"), (0, "top")),
    **dict.fromkeys(("am_potentiation", "am_depression"), (0, "am_top")),
    **dict.fromkeys(("c_threshold", "peak_radius", "rounds", "clusters", "clutter", "halvings"), (0, 10_000)),
    "complexity": (1, 16),
    "searched": (1, None),
}

TUNED = Settings()

BOOK = Settings(
    upright=False,
    edge_tests=6,
    edge_contrast=7,
    regions="wedges",
    region_reach=4,
    plain_edges=False,
    spread=3,
    stride=1,
    all_units=3000,
    least_units=1,
    overlap=0.1,
    a_threshold=100,
    wa_share=0.2,
    wa_efficacy=10,
    inhibition=0,
    margin=20,
    depression_margin=None,
    transfer="ramp",
    low=20,
    high=254,
    top=254,
    start=0,
    potentiation=4,
    depression=1,
    chance=1,
    halvings=0,
    passes=2,
    shift=0,
    rotation=0,
    scale=0,
    stretch=0,
    shear=0,
    bend=0,
    features=20,
    selection="random",
    model_stride=1,
    model_spread=1,
    am_share=0.1,
    am_potentiation=8,
    am_depression=1,
    am_low=40,
    am_high=40,
    am_top=80,
    m_threshold=0.5,
    contrast_models=False,
    pose_scale=0.25,
    pose_rotation=0.26,
    pose_boxes=False,
    miss_rate=0.05,
    scale_step=4 / 3,
)

TUNED_DETECTOR = replace(TUNED, upright=False, shift=1.5, clusters=4, negatives=1, clutter=2, rounds=3)

# Cluster models select many more places than a class's own, so each place must cost less.
TUNED_FOR_MANY = replace(TUNED_DETECTOR, stride=3, least_units=4, peak_radius=2)
MANY = 4 * TUNED_DETECTOR.clusters + 1  # classes

# Photographs have faint edges everywhere, and far more windows that could be mistaken for the object.
TUNED_FOR_PHOTOGRAPHS = replace(
    TUNED_DETECTOR,
    grid=44,
    edge_contrast=2,
    spread=3,
    stride=3,
    all_units=64,
    margin=60,
    depression_margin=60,
    presentations=60_000,
    most_passes=500,
    shift=1,
    rotation=0.1,
    scale=0.12,
    bend=0.4,
    lighting=0.5,
    mirror=None,
    features=96,
    complexity=3,
    model_stride=1,
    pose_scale=0,
    pose_rotation=0,
    miss_rate=0.02,
    candidate_rate=0.0004,
    cluster_miss_rate=0.02,
    overhang=1.4,
    negatives=1.5,
    rounds=5,
    searched=40_000,
    cluster_overlap=0.4,
)

# Registered examples line up well enough for a smaller grid, which finds smaller objects.
TUNED_FOR_ANCHORS = replace(
    TUNED_FOR_PHOTOGRAPHS,
    grid=30,
    span=0.345,
    rotation=0.17,
    scale=0.14,
    stretch=0.2,
    bend=0.7,
    threshold=0.3,
    candidate_rate=0.00018,
    scale_step=1.25,
)

# In overlapping subsets a unit would learn the average of several object models.
BOOK_DETECTOR = replace(BOOK, overlap=0)

# By job: a classifier; a detector of a few or of many figures on a plain ground; one of crops of photographs, or of
# photographs with anchors.
PRESETS = {
    "tuned": {
        "classifier": TUNED,
        "detector": TUNED_DETECTOR,
        "many": TUNED_FOR_MANY,
        "photographs": TUNED_FOR_PHOTOGRAPHS,
        "anchors": TUNED_FOR_ANCHORS,
    },
    "book": {"classifier": BOOK, **dict.fromkeys(("detector", "many", "photographs", "anchors"), BOOK_DETECTOR)},
}


def preset(name: str = "tuned", job: str = "classifier", changes: Mapping[str, object] | None = None) -> Settings:
    """The settings of a preset for one of its jobs, with any of them changed."""
    if name not in PRESETS:
        raise unknown("preset", name, PRESETS)
    if job not in PRESETS[name]:
        raise unknown("job", job, PRESETS[name])
    return changed(PRESETS[name][job], changes or {})
