"""The settings of scene analysis and of reading, and their presets. docs/scenes.md describes them for users."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Literal, NamedTuple

from neuronet.errors import SettingError, unknown
from neuronet.reference import counting
from neuronet.settings import changed, require_within


@dataclass(frozen=True)
class Naming:
    """The trees that move a detection onto its object, and those that name it."""

    # What they see of a registered window: the 264 generic features of section 9.2, spread.
    window_contrast: int = 24  # of its edges
    spread: int = 7  # s
    spreads: int = 1  # sizes of box, from s down to half of it
    pool: int = 4096  # the predictors that trees may ask about

    # Locating.
    locators: int = 16  # trees; with none, a detection is named at the pose at which it was found
    moves: int = 2  # how many times they are asked
    coarse: bool = True  # they see a window at half its resolution
    merge: float = 0.5  # windows that have moved to within about this offset of each other go on as one
    screen: float = 0.35  # a detection goes if they give an object nearby less weight than this

    # Naming.
    trees: int = 48  # N
    queries: int = 256  # Q
    second: int = 6  # m
    boost: float = 0.0
    rounds: int = 1  # of gathering detections; later ones keep those that the trees get wrong
    views: int | None = None  # windows of objects to learn from; none goes by the number of classes
    right: float = 0.4  # a window within this offset of an object is of its class ...
    wrong: float = 0.65  # ... and one beyond this offset of every object is of none
    window_turn: float = 0.2  # perturbed windows: the range of rotation, and of shear
    window_bend: float = 1.0  # perturbed windows: a smooth deformation, in pixels

    def __post_init__(self) -> None:
        require_within(self, _LIMITS)
        if self.right > self.wrong:
            raise SettingError(f"right must be at most wrong, not {self.right} and {self.wrong}")


@dataclass(frozen=True)
class Settings(Naming):
    """Scene analysis. The defaults are the preset `tuned`."""

    clustering: Literal["sequential", "tree", "classes"] = "tree"
    clusters: int = 2  # the most object models, unless there is one for each class
    coverage: float = 0.99  # sequential clustering ends once this share of every class is hit
    loosen: float = 1.0  # the factor on each model's thresholds
    estimate_pose: bool = False  # run step II, and register a detection by the pose that it finds
    doubt: float = 0.3  # an object gets a second look if its next class has over this share of the weight of its best
    size_bonus: float = 0.5  # overlapping detections compete by their confidence times this power of their size
    spacing: float = 1.25  # of the detections within about this offset of each other, only the best goes on


@dataclass(frozen=True)
class Reading(Naming):
    """Reading strings."""

    spread: int = 9
    spreads: int = 3
    locators: int = 24
    merge: float = 0.25
    screen: float = 0.1
    trees: int = 64
    second: int = 10
    views: int | None = 100_000
    boost: float = 1.0
    rounds: int = 2
    right: float = 0.3
    wrong: float = 0.7
    window_turn: float = 0.15
    window_bend: float = 0.7

    grid: int = 32
    slices: int = 12  # the shapes of window that are tried along the line
    slant: float = 0.2  # copies of a line: the range of shear

    # What a slice gains in a chain, besides the weight on its class.
    emptiness: float = 0.8  # less this times the weight on no symbol
    ink: float = 0.3  # plus this times its ink, where that of a typical symbol of the line is 1
    wholeness: float = 0.45  # plus this times the share of the ink in its columns that it holds
    cost: float = 0.52  # less this
    overlap: float = 0.4  # neighbours share at most this part of the narrower one's width ...
    crowding: float = 0.4  # ... and pay this much for sharing all of it


# fmt: off
_LIMITS: dict[str, tuple[float, float]] = {
    "window_contrast": (0, 254), "spread": (1, 64), "spreads": (1, 8), "pool": (64, 1 << 20),
    "locators": (0, 10_000), "moves": (1, 16), "merge": (0.05, 4), "screen": (0, 1),
    "trees": (1, 100_000), "queries": (1, 1 << 20), "second": (1, 1 << 30), "boost": (0, 4), "rounds": (1, 100),
    "views": (100, 1 << 24), "right": (0.01, 4), "wrong": (0.01, 4), "window_turn": (0, 1), "window_bend": (0, 16),
    "clusters": (1, 1024), "coverage": (0, 1), "loosen": (0.01, 1),
    "doubt": (0, 1), "size_bonus": (0, 8), "spacing": (0.05, 4),
    "grid": (8, 128), "slices": (1, 1000), "slant": (0, 2),
    "emptiness": (0, 100), "ink": (0, 100), "wholeness": (0, 100), "overlap": (0, 1), "crowding": (0, 100),
}
# fmt: on


class Preset(NamedTuple):
    scene: Settings
    models: counting.Settings  # of the cluster models and of the search


PRESETS = {
    "tuned": Preset(
        Settings(),
        replace(
            counting.preset("tuned"),
            final=False,
            features=32,
            complexity=1,
            near=5,
            scale_step=4 / 3,
        ),
    ),
    "book": Preset(
        Settings(
            locators=0,
            trees=50,
            queries=200,
            second=3,
            spread=5,
            right=1.0,
            wrong=1.0,
            clustering="sequential",
            clusters=4,
            loosen=0.8,
            doubt=1.0,
            size_bonus=0.0,
            estimate_pose=True,
            spacing=0.25,
        ),
        replace(counting.preset("book"), final=False, features=32, miss_rate=0.0, near=8),
    ),
}

_OWN = tuple(field.name for field in fields(Settings))
# The final classifier of a counting detector has no place here: the trees do its work.
_BORROWED = tuple(f.name for f in fields(counting.Settings) if f.name not in ("final", "stride", *_OWN))


def preset(name: str = "tuned", changes: Mapping[str, object] | None = None) -> Preset:
    """A preset with some settings changed. A misspelt name or an impossible value is an error."""
    if name not in PRESETS:
        raise unknown("preset", name, PRESETS)
    changes = changes or {}
    for key in changes:
        if key not in (*_OWN, *_BORROWED):
            raise unknown("setting", key, (*_OWN, *_BORROWED))
    scene, models = PRESETS[name]
    return Preset(
        changed(scene, {key: value for key, value in changes.items() if key in _OWN}),
        changed(models, {key: value for key, value in changes.items() if key not in _OWN}),
    )


def check_meant_for(several: bool, changes: Mapping[str, object]) -> None:
    """Refuse a setting that the method `counting` has only for one class, or only for several."""
    of_one = {field.name for field in fields(counting.Settings)} | {"classifier"}
    for name in changes:
        if (name in of_one, name in (*_OWN, *_BORROWED)) == (several, not several):
            meant, given = ("one class", "several") if several else ("several classes", "one")
            raise SettingError(f"{name} is a setting of detectors of {meant}, but the data has {given}")
