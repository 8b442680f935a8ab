"""The settings of the counting detector, and its two presets."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Literal

from neuronet.errors import SettingError, unknown
from neuronet.settings import changed, require_within


@dataclass(frozen=True)
class Settings:
    """The defaults are the preset `tuned`."""

    # The reference grid and the edges.
    grid: int | None = None  # its side, or that of a square of its area; none is 32, or 40 for crops of photographs
    span: float = 0.42  # the share of that side which the anchors cover
    edge_tests: int = 6
    edge_contrast: int = 5

    # Training the features (algorithm 6.4).
    examples: int = 400  # perturbed copies make up this number
    features: int = 48  # n, at most
    complexity: int = 2  # n_r
    wedges: int = 16
    wedge_radius: int = 4
    block: int = 3  # c: one arrangement is chosen in each block of this side
    rho: float = 0.15
    rarity: float = 2.0  # how much a feature's frequency on the background counts against it
    spaced: bool = False  # prefer blocks that do not touch

    # The poses of one level, which also bound the random perturbations.
    pose_scale: float = 0.1
    pose_rotation: float = 0.2  # radians
    stretch: float = 0.08  # of perturbed copies: the log of the aspect ratio
    bend: float = 0.5  # of perturbed copies, in pixels
    fade: float = 0.5  # perturbed copies lose up to this share of their contrast

    # Step I.
    slack: int = 3  # B_i is where the poses take a box of this side around z_i
    feature_cluster: int = 1  # the side of the blocks in which instances merge; 1 is off
    peak_radius: int = 2

    # Step II.
    step_two: Literal["edges", "features"] = "edges"
    edge_points: int | None = 128  # the most in the edge model
    neighbourhood: int = 3  # the side of C
    pose_shift: int = 1  # translations tried, each way

    # The two thresholds.
    miss_rate: float = 0.01  # r
    ceiling: float = 0.5  # a learned threshold asks for at most this share of the features, to allow for occlusion
    near: int = 3  # D, in rows and columns
    copies: int = 4000  # perturbed copies make up this number of views, for the thresholds and the final classifier
    tau: int | None = None
    tau_a: int | None = None

    # The final classifier.
    final: bool = True
    stride: int = 2  # between the points of the grid that it sees
    rounds: int = 3  # of gathering false detections

    # Searching.
    threshold: float = 0.5
    cluster_overlap: float = 0.3
    both_polarities: bool = False
    largest_scale: float = 1.0
    smallest_scale: float | None = None
    scale_step: float = 1.2
    overhang: float = 1.0  # without `smallest_scale`, the grid grows to this many times the image

    def __post_init__(self) -> None:
        require_within(self, _LIMITS)
        if (self.grid or 0) % 2 or not self.neighbourhood % 2:
            raise SettingError(f"grid must be even and neighbourhood odd, not {self.grid} and {self.neighbourhood}")


# fmt: off
_LIMITS = {
    "grid": (8, 512), "span": (0.05, 1), "edge_tests": (1, 6), "edge_contrast": (0, 254),
    "examples": (1, 10_000), "features": (1, 10_000), "complexity": (0, 32), "wedges": (1, 32),
    "wedge_radius": (1, 16), "block": (1, 8), "rho": (0, 1), "rarity": (0, inf),
    "pose_scale": (0, 0.5), "pose_rotation": (0, 3.15), "stretch": (0, 1), "bend": (0, 16), "fade": (0, 0.9),
    "slack": (1, 31), "feature_cluster": (1, 32), "peak_radius": (0, 32),
    "edge_points": (1, inf), "neighbourhood": (1, 31), "pose_shift": (0, 4),
    "miss_rate": (0, 0.9), "ceiling": (0, 1), "near": (0, 32), "copies": (1, 100_000),
    "tau": (1, inf), "tau_a": (1, inf),
    "stride": (1, 8), "rounds": (1, 100),
    "cluster_overlap": (0, 1), "largest_scale": (0.001, 16), "smallest_scale": (0.0001, 16), "scale_step": (1.01, 16),
    "overhang": (1, 4),
}
# fmt: on

PRESETS = {
    "tuned": Settings(),
    "book": Settings(
        grid=32,
        edge_contrast=7,
        examples=32,
        features=20,
        complexity=3,
        rho=0.5,
        rarity=0.0,
        spaced=True,
        pose_scale=0.25,
        pose_rotation=0.26,
        stretch=0.25,
        bend=0.0,
        fade=0.0,
        feature_cluster=5,
        peak_radius=0,
        edge_points=None,
        pose_shift=0,
        miss_rate=0.05,
        ceiling=1.0,
        copies=300,
        rounds=1,
        scale_step=4 / 3,
    ),
}

# What may change once a detector is trained.
SEARCH = (
    "threshold",
    "cluster_overlap",
    "both_polarities",
    "largest_scale",
    "smallest_scale",
    "scale_step",
    "overhang",
)


def preset(name: str = "tuned", changes: Mapping[str, object] | None = None) -> Settings:
    """A preset with some settings changed. A misspelt name or an impossible value is an error."""
    if name not in PRESETS:
        raise unknown("preset", name, PRESETS)
    return changed(PRESETS[name], changes or {})
