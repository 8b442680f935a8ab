"""Two uses of a fit that the book suggests: rejecting false detections (8.4, 10.1), and deciding the top five (9.4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from neuronet.data.collections import cmu_mit
from neuronet.data.face_examples import face_examples
from neuronet.data.images import ImageSource, load_image
from neuronet.data.scenes import make_scene
from neuronet.data.symbols import NAMES, make_symbols
from neuronet.experiments.catalogue import Report
from neuronet.experiments.common import labels_of, words
from neuronet.experiments.methods import load, train_classifier, train_detector
from neuronet.experiments.refinement import cost_bounds, refine, reject_by_fit
from neuronet.progress import progress
from neuronet.reference.deformable import choose_by_fit, learn_templates
from neuronet.reference.deformable.models import check_model
from neuronet.settings import require_within
from neuronet.view.style import BLUE, COLOURS, VERMILION, figure
from neuronet.vision.scoring import Scores, Truth, match

QUICK = {"faces": False, "classes": 8, "test": 4, "scenes": 3, "trees": 10, "models": "bernoulli"}
PIECES = (0, 2, 4)
_EXAMPLES = 32
_IN_SCENE = 2, 6  # targets, and other symbols


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    faces: bool = True  # also reject among the detections of `faces` in CMU+MIT sets A and B
    target: str = "beta"  # the symbol that is detected
    scenes: int = 60
    keep: float = 0.99  # the share of the training examples that are within the bound
    classes: int = len(NAMES)  # symbols that the trees name
    trees: int = 50
    test: int = 200  # images for each amount of clutter
    models: str = "bernoulli image curve"  # that decide the top five
    doubt: float = 0.25  # a class is a rival if it has this share of the best score

    def __post_init__(self) -> None:
        counts = dict.fromkeys(("scenes", "trees", "test"), (1, inf))
        require_within(
            self, counts | {"seed": (0, inf), "keep": (0.01, 1), "classes": (5, len(NAMES)), "doubt": (0, 1)}
        )
        make_symbols(1, [self.target])  # refuses an unknown one
        for how in words(self.models):
            check_model(how)


def rejecting(
    name: str,
    model: Any,
    bounds: dict[str, float],
    scenes: Sequence[tuple[ImageSource, Truth]],
    report: Report,
    ax: Axes,
) -> None:
    rows = []
    for source, truth in progress(scenes, f"Fitting {name}"):
        found = refine(model, image := load_image(source), detections=(detected := model.detect(image)))
        kept, hits = {id(each) for each in reject_by_fit(found, bounds)}, match(detected, None, truth.places)
        rows += [(d.score, d.fit.cost if d.fit else 0, hit, id(d) in kept) for d, hit in zip(found, hits, strict=True)]
    scores, costs, *flags = np.reshape(rows, (-1, 4)).T
    (right, passed), objects = np.array(flags, bool), sum(len(truth) for _, truth in scenes)
    by_score, false = Scores(scores, right, objects), int((passed & ~right).sum())
    figures = {"objects": objects, "found-before": right.sum(), "false-before": (~right).sum()}
    figures |= {"found-after": (passed & right).sum(), "false-after": false}
    # The fair rival: the detector's own threshold, raised until it leaves no more false detections than the fit does.
    figures["found-by-threshold"] = by_score.found[by_score.false <= false].max(initial=0)
    figures["precision-by-score"] = by_score.average_precision
    figures["precision-by-cost"] = Scores(-costs, right, objects).average_precision
    for key, value in figures.items():
        report.figure(f"{name}-{key}", value)
    for which, label, colour in ((right, "true", BLUE), (~right, "false", VERMILION)):
        ax.plot(scores[which], costs[which], ".", color=colour, label=label, alpha=0.7)
    ax.axhline(max(bounds.values()), color="black", linestyle=":", label="bound")
    ax.set(title=f"Detected {name}", xlabel="the detector's score", ylabel="cost of the Bernoulli fit")
    ax.legend()


def _symbol_scenes(settings: Settings) -> list[tuple[np.ndarray, Truth]]:
    random, scenes = np.random.default_rng(settings.seed), []
    for seed in random.integers(1000, 2**31, settings.scenes).tolist():
        names = random.choice([each for each in NAMES if each != settings.target], _IN_SCENE[1], replace=False).tolist()
        own, others = make_symbols(_IN_SCENE[0], [settings.target], seed), make_symbols(1, names, seed)
        labels = [*labels_of(own), *labels_of(others)]
        scene = make_scene([*own.images, *others.images], labels, (140, 180), 20, others.images, seed=seed)
        scenes.append((scene.image, Truth(scene.boxes, scene.labels).only([settings.target])))
    return scenes


def deciding(settings: Settings, report: Report, ax: Axes) -> None:
    names, random = NAMES[: settings.classes], np.random.default_rng(settings.seed)
    train = make_symbols(_EXAMPLES, names, settings.seed)
    trees = train_classifier(train, method="trees", seed=settings.seed, trees=settings.trees, copies=2)
    templates, rates = learn_templates(train), dict[str, list[float]]()
    for pieces in PIECES:
        test = make_symbols(-(-settings.test // len(names)), names, settings.seed + 1 + pieces, pieces)
        some = random.permutation(len(test))[: settings.test]
        images, truth = np.asarray(test.images)[some], labels_of(test)[some]
        right = (top := trees.top(images, 5)).labels == truth[:, None]
        found = {"trees": right[:, 0].mean(), "top-5": right.any(axis=1).mean()}
        for how in words(settings.models):
            found[how] = choose_by_fit(images, top, templates, how).accuracy(truth)
            found[f"{how}-in-doubt"] = choose_by_fit(images, top, templates, how, settings.doubt).accuracy(truth)
        for name, rate in found.items():
            report.figure(f"{pieces}-pieces-{name}", rate)
            rates.setdefault(name, []).append(100 * rate)
    for k, (name, each) in enumerate(rates.items()):
        ax.plot(PIECES, each, "o--" if k % 2 else "o-", color=COLOURS[k // 2], label=name)
    ax.set(title="Deciding the top five", xlabel="pieces of clutter", ylabel="right, %", xticks=PIECES)
    ax.legend(fontsize=8)


def run(settings: Settings, report: Report) -> None:
    plot = figure(4.6 * (2 + settings.faces), 4.4)
    panels = plot.subplots(1, 2 + settings.faces)
    examples = make_symbols(_EXAMPLES, [settings.target], settings.seed)
    # As in section 8.4, the fit takes the place of the final classifier.
    detector = train_detector(examples, method="counting", seed=settings.seed, final=False)
    bounds = cost_bounds(detector, examples, keep=settings.keep)
    rejecting("symbols", detector, bounds, _symbol_scenes(settings), report, panels[0])
    if settings.faces:
        bounds = cost_bounds(network := load("faces"), face_examples(), keep=settings.keep)
        rejecting("faces", network, bounds, list(cmu_mit().items()), report, panels[1])
    deciding(settings, report, panels[-1])
    report.plot("decisions", plot)
