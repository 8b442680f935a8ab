"""Section 11.6: translated and cluttered digits, recognized by selection in S and gating into W."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from neuronet.compiled import spans
from neuronet.data.cluttered import cluttered
from neuronet.data.datasets import Dataset
from neuronet.experiments import common
from neuronet.experiments.report import Report
from neuronet.layers.detector_learning import learn_object_models
from neuronet.layers.learning import BATCH, framed, randomness
from neuronet.layers.model import Model
from neuronet.layers.plain_windows import PlainWindows
from neuronet.layers.selection_learning import grouped, learn_from_selection, name_at, selected
from neuronet.progress import progress
from neuronet.view.style import BLUE, GREY, ORANGE, SKY, VERMILION, figure, title

QUICK = common.QUICK | {"part": "held-out", "classes": 4, "test": 40, "passes": 16, "groups": 2}

# How the network departs from the `tuned` detector. Chosen on digits held out of the training set.
NETWORK = {
    "edge_contrast": 10,
    "region_reach": 4,
    "spread": 5,
    "features": 96,
    "model_examples": 200,
    "tau": 31,
    "peak_radius": 14,  # half a digit: a cue selects each object once
    "units": 24,
    "a_threshold": 40,  # so that a nearly empty window is no class
    "top": 127,
    "low": 60,
    "high": 66,
    "start": 64,
    "chance": 0.5,
    "halvings": 5,
    "presentations": 1_080_000,
    "shift": 0,  # S supplies the shifts
    "rotation": 0.12,
    "scale": 0.1,
    "stretch": 0.14,
    "shear": 0.1,
    "bend": 0.7,
}


class Task(NamedTuple):
    side: int
    pieces: int
    inked: bool = False
    published: float | None = None  # the error of the recurrent attention model


TASKS = {
    "60-translated": Task(60, 0, published=0.012),
    "60-cluttered": Task(60, 4, published=0.0404),
    "100-cluttered": Task(100, 8, published=0.0811),
    "60-inked": Task(60, 4, inked=True),
}
_LEARNED = TASKS["60-cluttered"]
_SHOWN = 5  # scenes that are drawn for each task, and as many errors


@dataclass(frozen=True)
class Settings(common.Settings):
    preset: Literal["tuned"] = "tuned"  # the A of `book` cannot tell a good place from a poor one
    data: Literal["mnist", "symbols"] = "mnist"  # these need no resizing to the grid
    part: Literal["held-out", "test"] = "test"
    train: int | None = None
    test: int | None = None
    groups: int = 6  # into which each class subset is divided


def smoothed(scenes: np.ndarray) -> np.ndarray:
    """Blurred by 1 2 1 both ways. Deformed examples are blurred by interpolation, and this makes others like them."""
    sums = scenes.astype(np.uint16)
    for lines in (sums, sums.swapaxes(1, 2)):
        before = lines.copy(order="K")
        lines += before
        lines[:, 1:] += before[:, :-1]
        lines[:, :-1] += before[:, 1:]
    return (sums >> 4).astype(np.uint8)


def trained(settings: Settings, train: Dataset) -> Model:
    """One network for all the tasks: object models from centred examples, and A from scenes with 4 pieces."""
    own = {"grid": max(train.images[0].shape)} | NETWORK | settings.asked
    model = settings.untrained(settings.preset, "detector", train, **own)
    grouped(model, settings.groups)  # a wrong number is refused before any work
    classes = common.class_numbers(model, train)
    soft = framed(model, smoothed(np.asarray(train.images)), classes)
    learn_object_models(model, PlainWindows(model, soft, None, randomness(settings.seed, "backgrounds")))

    def scenes_of(objects: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        scenes, centres = cluttered(objects, _LEARNED.side, _LEARNED.pieces, seed=int(random.integers(1 << 31)))
        return smoothed(scenes), centres

    learn_from_selection(model, framed(model, train.images, classes), scenes_of, settings.groups)
    return model


def fixations(model: Model, scenes: np.ndarray) -> np.ndarray:
    """The places that S selects when every class is evoked in turn."""
    found = []
    for start, stop in progress(spans(len(scenes), BATCH), "Selecting"):
        every = np.ones((stop - start, len(model.labels)), bool)
        found.append(selected(model, scenes[start:stop], every) + np.array([start, 0, 0]))
    return np.concatenate(found)


def plot_errors(errors: dict[str, dict[str, float | None]]) -> Figure:
    bars = {
        "fixed-centre-error": ("W fixed on the centre", GREY),
        "published": ("recurrent attention model, published", ORANGE),
        "error": ("selection and gating", BLUE),
        "true-centre-error": ("W put on the true centre", SKY),
    }
    plot = figure(10, 4.6)
    ax = plot.add_subplot(ylabel="error", xticks=range(len(errors)), xticklabels=list(errors))
    ax.set_yscale("symlog", linthresh=0.01)
    ax.set_yticks([0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1], ["0", "1%", "2%", "5%", "10%", "20%", "50%", "100%"])
    ax.set_ylim(0, 1.4)
    for k, (name, (label, colour)) in enumerate(bars.items()):
        known = {x + 0.21 * (k - 1.5): y for x, each in enumerate(errors.values()) if (y := each[name]) is not None}
        if known:
            ax.bar_label(
                ax.bar(list(known), list(known.values()), 0.2, color=colour, label=label), fmt="{:.2%}", size=8
            )
    plot.legend(loc="outside upper center", ncols=4)
    return plot


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split()
    model = trained(settings, train)
    errors: dict[str, dict[str, float | None]] = {}
    truth, numbers = common.class_numbers(model, test), np.arange(len(test))
    plot = figure(3.1 * _SHOWN, 1.8 * len(TASKS) + 0.4)
    plot.suptitle("The first scenes, then the first errors. Dots: the places that S selects. Ring: the best vote of A")
    for row, (name, task) in zip(plot.subplots(len(TASKS), 2 * _SHOWN), TASKS.items(), strict=True):
        scenes, centres = cluttered(test.images, task.side, task.pieces, inked=task.inked, seed=settings.seed)
        places = fixations(model, seen := smoothed(scenes))
        named, best = name_at(model, seen, places, settings.groups)
        errors[name] = {"error": float(np.mean(named != truth))}
        for control, at in {"fixed-centre": np.full_like(centres, task.side // 2), "true-centre": centres}.items():
            blind, _ = name_at(model, seen, np.column_stack([numbers, at]), settings.groups)
            errors[name][f"{control}-error"] = float(np.mean(blind != truth))
        published = task.published if settings.data == "mnist" and settings.classes is None else None
        for kind, value in errors[name].items():
            report.figure(f"{kind}-{name}", value, published if kind == "error" else None)
        report.figure(f"fixations-{name}", len(places) / len(scenes))
        errors[name] |= {"published": published}

        for ax in row:
            ax.set(xticks=[], yticks=[], frame_on=False)
        row[0].set_ylabel(name)
        for ax, k in zip(row, [*numbers[:_SHOWN], *np.flatnonzero(named != truth)], strict=False):
            ax.imshow(scenes[k], cmap="gray")
            ax.plot(*places[places[:, 0] == k, :0:-1].T, ".", ms=3, mew=0, color=VERMILION)
            if named[k] >= 0:
                ax.plot(*best[k, ::-1], "o", ms=9, mfc="none", color=SKY)
            title(ax, f"{model.labels[truth[k]]} as {model.labels[named[k]] if named[k] >= 0 else 'none'}")
    report.plot("errors", plot_errors(errors))
    report.plot("scenes", plot)
