"""Section 11.8: the trade among the complexity of the features, their number, and how far they are spread."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from neuronet.data.clutter import add_clutter
from neuronet.data.datasets import Dataset
from neuronet.errors import SettingError
from neuronet.experiments import common, conjunctions
from neuronet.experiments.report import Report
from neuronet.layers.learning import framed, passes_over, randomness
from neuronet.layers.model import Model
from neuronet.progress import progress
from neuronet.view.style import COLOURS, figure
from neuronet.vision.examples import Examples
from neuronet.vision.regions import grid_points
from neuronet.vision.sparse import Arrangement
from neuronet.vision.warp import Jitter

QUICK = common.QUICK | {"test": 160, "sheets": 2, "show": "0", "complexities": "0 2", "numbers": "8 128"}
QUICK |= {"spreads": "4 32", "model_sizes": "4 32", "model_spreads": "4"}
_MARGIN = 4  # around the grid, because the features at its rim look beyond it
_SAMPLE = 300  # images that features are drawn from, and that their frequencies are counted in
_SHEET, _PIECE = 128, 12  # the sides of a sheet of scenery and of the pieces that half cover it
_LISTS = {"complexities": (0, 8), "numbers": (1, 4096), "spreads": (1, 64), "model_sizes": (1, 256)}
_LISTS["model_spreads"] = (1, 16)

Grid = dict[tuple[int, int, int], float]  # by complexity, number of features and spread
Pools = dict[int, list[Arrangement]]  # by complexity


@dataclass(frozen=True)
class Settings(common.Settings):
    preset: Literal["tuned"] = "tuned"  # the fixed threshold of `book` suits only its own W
    train: int | None = 5000
    units: int | None = 12
    passes: int | None = 3
    complexities: str = "0 1 2 4"  # n_r: the edges in a feature besides the central one
    numbers: str = "16 64 256 1024"  # of kinds of feature in F; as many as there are, if fewer
    spreads: str = "2 4 8 16 32"  # the side of the region that a unit of W reads
    displacement: int = 4  # the most pixels by which the displaced test images are moved
    show: str = "0 3 7"  # the numbers of the classes that are detected
    model_sizes: str = "8 16 32 64"  # features in an object model
    model_spreads: str = "2 4 8"  # the side of B_z
    miss_rate: float = 0.05
    sheets: int = 12  # of scenery

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _LISTS:
            self.listed(name)
        if not 0 < self.miss_rate < 1:
            raise SettingError(f"miss_rate must be above 0 and below 1, not {self.miss_rate}")

    def listed(self, name: str) -> list[int]:
        words, (least, most) = common.words(getattr(self, name)), _LISTS[name]
        if not words or not all(word.isdecimal() and least <= int(word) <= most for word in words):
            raise SettingError(f"{name} must list whole numbers from {least} to {most}, not {getattr(self, name)!r}")
        return sorted(set(map(int, words)))


def recognition(settings: Settings, model: Model, pools: Pools, train: Examples, test: Examples) -> dict[str, Grid]:
    """The errors on centred and on displaced images. Every network is shown the same presentations."""
    random, count, every = randomness(settings.seed, "recognition"), len(train.classes), np.arange(len(test.classes))
    order = np.concatenate([random.permutation(count) for _ in range(passes_over(count, model.settings))])
    shown = train.jittered(order, model.settings.jitter, random, _MARGIN)
    centred, moved = test.jittered(every, Jitter(), random, _MARGIN), np.tile(np.eye(2, 3), (len(every), 1, 1))
    moved[:, :, 2] = random.integers(-settings.displacement, settings.displacement + 1, (len(every), 2))
    tests = {"error": centred, "displaced-error": test.posed(every, moved, None, _MARGIN)}
    sizes = {(complexity, min(n, len(pool))) for complexity, pool in pools.items() for n in settings.listed("numbers")}
    errors: dict[str, Grid] = {name: {} for name in tests}
    for (complexity, number), spread in progress([*product(sorted(sizes), settings.listed("spreads"))], "Recognizing"):
        simulator = conjunctions.classifier(model, pools[complexity][:number], spread, shown, train.classes[order])
        for name, images in tests.items():
            errors[name][complexity, number, spread] = 1 - conjunctions.rate(model, simulator, images, test.classes)
    return errors


def scenery(examples: Examples, count: int, side: int, random: np.random.Generator) -> np.ndarray:
    sheets, pieces = np.zeros((count, side, side), np.uint8), side**2 // (2 * _PIECE**2)
    add_clutter(sheets, examples.images, random.integers(len(examples.images), size=(count, pieces)), _PIECE, random)
    return sheets


def detection(settings: Settings, model: Model, pools: Pools, train: Examples, test: Examples, cues: list[int]) -> Grid:
    """False candidates for each pixel of scenery, as a mean over the cued classes."""
    random, side = randomness(settings.seed, "detection"), max(train.shape(_MARGIN))
    windows, sheets = scenery(train, _SAMPLE, side, random), scenery(test, settings.sheets, _SHEET + side, random)
    learned, sought = (
        [each.jittered(np.flatnonzero(each.classes == c)[:_SAMPLE], Jitter(), random, _MARGIN) for c in cues]
        for each in (train, test)
    )
    points, false = grid_points(model.framing.grid, 2).reshape(-1, 2), {}
    for complexity, spread in progress([*product(pools, settings.listed("model_spreads"))], "Detecting"):
        network = conjunctions.window_network(model.settings, pools[complexity], points, spread)
        off = conjunctions.frequencies(network, windows)
        gains = [conjunctions.frequencies(network, images) - off for images in learned]
        for size in settings.listed("model_sizes"):
            models = [
                conjunctions.object_model(model.settings, pools[complexity], points, spread, g, size) for g in gains
            ]
            rates = [
                conjunctions.false_candidates(sparse, objects, sheets, side // 2, settings.miss_rate)
                for sparse, objects in zip(models, sought, strict=True)
            ]
            false[complexity, size, spread] = float(np.mean(rates))
    return false


def plot_grids(grids: dict[str, Grid], title: str, number: str) -> Figure:
    """A row for each grid and a column for each complexity, with a line for each number of features."""
    complexities, numbers, spreads = (sorted(set(each)) for each in zip(*next(iter(grids.values())), strict=True))
    plot = figure(1.5 + 2.9 * len(complexities), 1 + 3 * len(grids))
    axes = plot.subplots(len(grids), len(complexities), sharex=True, sharey="row", squeeze=False)
    for row, (name, grid) in zip(axes, grids.items(), strict=True):
        for ax, complexity in zip(row, complexities, strict=True):
            for k, n in enumerate(numbers):
                if (complexity, n, spreads[0]) in grid:
                    values = [grid[complexity, n, spread] or np.nan for spread in spreads]  # a log scale has no 0
                    ax.plot(spreads, values, "o-", ms=4, color=COLOURS[k % len(COLOURS)], label=str(n))
            ax.set(xscale="log", yscale="log", xlabel="spread: the side of the region, in pixels", ylabel=name)
            ax.set_xticks(spreads, list(map(str, spreads)))
            ax.yaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter=FuncFormatter(lambda y, _: f"{y:g}"))
            ax.yaxis.set_minor_formatter(NullFormatter())
            ax.set_xticks([], minor=True)
            ax.grid(axis="y", color="0.9")
            ax.label_outer()
    for ax, complexity in zip(axes[0], complexities, strict=True):
        ax.set_title({0: "edges", 1: "pairs"}.get(complexity, f"{complexity + 1} edges together"))
        ax.legend(title=number, fontsize=8, title_fontsize=8)
    plot.suptitle(title + ("" if all(all(grid.values()) for grid in grids.values()) else " (a 0 is not drawn)"))
    return plot


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split()
    cues = common.shown_classes(settings.show, train)
    model = settings.untrained(settings.preset, "classifier", train, upright=False, networks=1)

    def on_grid(data: Dataset) -> Examples:
        return framed(model, data.images, common.class_numbers(model, data))

    examples, pools, most = on_grid(train), {}, settings.listed("numbers")[-1]
    for complexity in settings.listed("complexities"):
        random = randomness(settings.seed, f"features of complexity {complexity}")
        pools[complexity] = conjunctions.sampled(model, examples.images[:_SAMPLE], complexity, most, random)
        if not pools[complexity]:
            raise SettingError(f"complexities: no edge of these images has {complexity} others around it")
    errors = recognition(settings, model, pools, examples, on_grid(test))
    false = detection(settings, model, pools, examples, on_grid(test), cues)
    for name, grid in (errors | {"false": false}).items():
        for (complexity, number, spread), value in grid.items():
            report.figure(f"{name}-complexity-{complexity}-number-{number}-spread-{spread}", value)
    rows = dict(zip(("error, centred", f"error, moved by up to {settings.displacement}"), errors.values(), strict=True))
    report.plot("recognition", plot_grids(rows, "Recognition by W and A", "kinds of feature"))
    title = f"Detection by S, with {settings.miss_rate:.0%} of the objects missed"
    report.plot("detection", plot_grids({"false candidates a pixel": false}, title, "features in the model"))
