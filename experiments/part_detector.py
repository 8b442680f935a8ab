"""Section 10.2: a model of the 0 at half its size finds loops in all digits, and trees name the digit around each."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from neuronet.compiled import spans
from neuronet.data.datasets import load_data
from neuronet.data.record import numbered
from neuronet.errors import SettingError
from neuronet.experiments import scene_common as common
from neuronet.experiments.catalogue import Report
from neuronet.progress import progress
from neuronet.reference.counting.search import ObjectModel
from neuronet.reference.counting.training import prepared
from neuronet.reference.scenes import preset
from neuronet.reference.scenes.clustering import Clustering
from neuronet.reference.scenes.proposals import proposals
from neuronet.reference.scenes.settings import Preset
from neuronet.reference.scenes.sight import Sight
from neuronet.reference.scenes.windows import Levels, boxes_at
from neuronet.reference.trees import Growth, grow_forest
from neuronet.view.scenes import plot_names
from neuronet.view.style import figure
from neuronet.vision.framing import Framing
from neuronet.vision.mosaics import tiled, tiles_across
from neuronet.vision.pyramid import pyramid
from neuronet.vision.search import TRIANGLE, records

QUICK = {"zeros": 100, "train": 600, "test": 200}
_SIDE, _PART, _MARGIN = 32, 16, 10
_CELL = _SIDE + 2 * _MARGIN
_A_SHEET = 144
_SCALES = (1, 3 / 4, 9 / 16)  # at the last, the model is about the size of a whole digit
_SHOWN = 48


@dataclass(frozen=True)
class Settings(common.Settings):
    zeros: int = 1000  # of MNIST, for the model; the book's digits are NIST's
    train: int = 20_000  # digits of MNIST, for the trees
    test: int = 9298  # of USPS, which has this many


def detections(digits: np.ndarray, model: ObjectModel, chosen: Preset, sight: Sight) -> tuple[np.ndarray, ...]:
    """For each detection: the number of its digit, its pose on that digit's sheet, and the window around it."""
    found = []
    for start, stop in progress(spans(len(digits), _A_SHEET), "Detecting"):
        sheet = tiled(np.pad(digits[start:stop], [(0, 0), (_MARGIN, _MARGIN), (_MARGIN, _MARGIN)]))
        poses = proposals([model], image := Levels(sheet.shape, pyramid(sheet, _SCALES)), chosen.scene)
        cells, poses_in_cell = np.divmod(poses[:, :2], _CELL)
        owners = start + cells.astype(int) @ (tiles_across(stop - start), 1)
        own = owners < stop  # the first digits come again, to fill the last row
        found.append((owners[own], np.hstack([poses_in_cell, poses[:, 2:]])[own], sight.windows(image, poses[own])))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def plot_parts(
    digits: np.ndarray, poses: np.ndarray, owners: np.ndarray, named: np.ndarray, right: np.ndarray
) -> Figure:
    plot = figure(13, 4.9)
    plot.suptitle("USPS digits, each with its most confident detection of the half-size 0, if it has one")
    boxes = boxes_at(poses, np.array([0, 0, _PART, _PART]), (_PART, _PART)) - (_MARGIN, _MARGIN, 0, 0)
    found = records(named.astype(str), np.ones(len(boxes)), boxes, boxes[:, None, :2] + boxes[:, None, 2:] * TRIANGLE)
    for number, (digit, ax) in enumerate(zip(digits, plot.subplots(4, _SHOWN // 4).ravel(), strict=False)):
        (own,) = np.nonzero(owners == number)
        plot_names(digit, [found[k] for k in own], ax, right[own])
    return plot


def run(settings: Settings, report: Report) -> None:
    random, mnist = np.random.default_rng(settings.seed), load_data("mnist")
    usps, framing = load_data(["usps:train", "usps:test"]), Framing.learn(mnist.images, _SIDE)
    train, test = random.permutation(len(mnist))[: settings.train], random.permutation(len(usps))[: settings.test]
    images, classes = np.asarray(mnist.images), np.asarray(mnist.labels).astype(int)
    truth, digits = np.asarray(usps.labels)[test].astype(int), framing(list(np.asarray(usps.images)[test]))

    own = {"grid": _PART, "trees": 20, "feature_cluster": 1, "complexity": 2, "miss_rate": 0.05, "near": 3}
    chosen = preset("book", own | settings.asked)
    zeros = np.array([pyramid(each, [_PART / _SIDE])[0] for each in framing(images[classes == 0][: settings.zeros])])
    names, examples, *_ = prepared(numbered("zeros", zeros, None), None, chosen.models)
    model, sight = Clustering(examples, names, chosen, [], random).class_model(0), Sight(chosen.scene, (_SIDE, _SIDE))

    owners, _, windows = detections(framing(images[train]), model, chosen, sight)
    if not len(owners):
        raise SettingError("the model of the 0 finds nothing in the training digits; lower loosen, or raise train")
    sight = sight.with_pool(windows[:: len(windows) // 2000 + 1], chosen.scene.pool, random)
    growth = Growth(chosen.scene.trees, chosen.scene.queries, second=chosen.scene.second)
    forest = grow_forest(
        sight.rows(windows), classes[train][owners], growth, features=len(sight.pool), seed=settings.seed
    )

    owners, poses, windows = detections(digits, model, chosen, sight)
    weights = forest.probabilities(sight.rows(windows))
    named, order = weights.argmax(axis=1), np.argsort(-weights.max(axis=1), kind="stable")
    right, best = named == truth[owners], order[np.unique(owners[order], return_index=True)[1]]
    detected = len(best) or np.nan
    report.figure("share-with-a-detection", len(best) / len(test), 0.7416)
    report.figure("of-those-any-right", len(np.unique(owners[right])) / detected, 0.93)
    report.figure("of-those-most-confident-right", right[best].sum() / detected)
    report.figure("of-those-detections-a-digit", len(owners) / detected)
    report.plot("parts", plot_parts(digits, poses[best], owners[best], named[best], right[best]))
