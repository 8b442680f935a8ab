"""Figures 10.12 and 10.13, and section 10.4: handwritten amounts from real cheques, in place of the zip codes."""

import time
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.collections import cheque_amounts
from neuronet.data.images import load_image
from neuronet.experiments import scene_common as common
from neuronet.experiments.catalogue import Report
from neuronet.progress import progress
from neuronet.reference.scenes import Reading, String, StringReader, train_reader
from neuronet.settings import changed
from neuronet.view.scenes import plot_names
from neuronet.view.style import BLUE, figure
from neuronet.vision.scoring import Truth, match, score

QUICK = {"part": "held-out", "train": 200, "test": 20, "trees": "views=4000 trees=16 locators=8 pool=1024 rounds=1"}
_HELD = 4  # one training image in so many is held out


@dataclass(frozen=True)
class Settings(common.Settings):
    part: Literal["held-out", "val"] = "val"  # settings are chosen on images that are held out of the training part
    train: int | None = None  # the most images to learn from
    test: int | None = None  # the most images to read

    def check(self) -> None:
        changed(Reading(), self.asked)


def amount(truth: Truth) -> str:
    """The data set's rule: the digits in the order of their boxes' left sides."""
    return "".join(np.array(truth.labels or (), str)[np.argsort(truth.places[:, 0], kind="stable")])


def plot_amounts(images: list[np.ndarray], truths: list[Truth], strings: list[String]) -> Figure:
    """Two rows of those that are read rightly, and two of the others."""
    plot, right = (
        figure(13, 6),
        np.array([each.text == amount(truth) for each, truth in zip(strings, truths, strict=True)]),
    )
    for axes, numbers in zip(plot.subplots(4, 5).reshape(2, -1), map(np.flatnonzero, (right, ~right)), strict=True):
        for ax in axes:
            ax.set_axis_off()
        for k, ax in zip(numbers, axes, strict=False):
            found, truth = strings[k].symbols, truths[k]
            title = strings[k].text if right[k] else f"{strings[k].text}, for {amount(truth)}"
            plot_names(images[k], found, ax, match(found, truth.labels, truth.places)).set_title(title)
    return plot


def plot_slices(reader: StringReader, image: np.ndarray) -> Figure:
    plot = figure(8, 6.5)
    above, below = plot.subplots(2, sharex=True)
    plot_names(image, reader.read(image).symbols, above).set_title("the best chain")
    for each in reader.classified(image):
        below.text(each.x + each.width / 2 - 0.5, each.score, each.label, color=BLUE, ha="center", clip_on=True)
    below.set(title="all the classified slices", xlabel="the slice's centre", ylabel="weight on its class", ylim=(0, 1))
    return plot


def run(settings: Settings, report: Report) -> None:
    train = list(cheque_amounts("train").items())
    if settings.part == "val":
        test = list(cheque_amounts("val").items())
    else:
        train, test = [each for k, each in enumerate(train) if k % _HELD], train[::_HELD]
    paths, taught = zip(*train[: settings.train], strict=True)
    reader = train_reader(paths, taught, seed=settings.seed, **settings.asked)
    images, truths = (
        [load_image(path) for path, _ in test[: settings.test]],
        [each for _, each in test[: settings.test]],
    )

    reader.read(images[0])  # loads the kernels
    start = time.perf_counter()
    strings = [reader.read(image) for image in progress(images, "Reading")]
    report.figure("ms-an-amount", 1000 * (time.perf_counter() - start) / len(images))
    told = [reader.read(image, len(truth) or None) for image, truth in zip(images, truths, strict=True)]
    for name, found in (("amounts-right", strings), ("amounts-right-given-their-length", told)):
        right = sum(each.text == amount(truth) for each, truth in zip(found, truths, strict=True))
        report.figure(name, right / len(truths))
    rates = score([each.symbols for each in strings], truths).at(-np.inf)
    report.figure("digit-recall", rates.recall)
    report.figure("digit-precision", rates.precision)
    report.plot("amounts", plot_amounts(images, truths, strings))
    report.plot("slices", plot_slices(reader, images[0]))
