"""The demo: learn some symbols, ask for one in a cluttered scene, and look at every layer."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from neuronet.data.files import FilePath, atomic, check_writable
from neuronet.data.scenes import Scene, make_scene
from neuronet.data.symbols import make_symbols
from neuronet.experiments.cli_files import check_model_path
from neuronet.experiments.cli_output import say, verdict
from neuronet.experiments.compare import Comparison, compare
from neuronet.experiments.pages import page
from neuronet.layers.detector_learning import train_detector
from neuronet.layers.model import Model
from neuronet.view.page import check_page_path
from neuronet.vision.detections import Detection
from neuronet.vision.scoring import Truth

SYMBOLS = (
    *("2", "3", "4", "5", "7", "8", "a", "e", "g", "k", "upper-a", "upper-r"),
    *("alpha", "beta", "gamma", "delta", "lambda", "pi", "psi", "omega", "infty", "oplus", "partial", "heartsuit"),
)
IN_SCENE = ("beta", "8", "4", "psi", "infty", "upper-r", "heartsuit")
TARGET = "beta"
EXAMPLES = 32
CLUTTER = 25
# A short training, since the demo should take seconds.
TRAINING: dict[str, Any] = {"passes": 16, "rounds": 0, "model_examples": 64, "clusters": 0}


@dataclass(frozen=True, eq=False)
class Demo:
    """What the demo made and found. `correct` says whether the best detection is the target, in place and name."""

    model: Model
    scene: Scene
    detections: list[Detection]
    correct: bool
    folder: Path
    comparison: Comparison


def truth_at(scene: Scene, detection: Detection) -> str | None:
    """The object whose centre lies within a quarter of its size of the detection's, if there is one."""
    centre = detection.x + detection.width / 2, detection.y + detection.height / 2
    near = (abs(scene.boxes[:, :2] + scene.boxes[:, 2:] / 2 - centre) <= scene.boxes[:, 2:] / 4).all(axis=1)
    return scene.labels[near.argmax()] if near.any() else None


def _told(scene: Scene, detection: Detection) -> str:
    truth = truth_at(scene, detection)
    there = "no symbol" if truth is None else repr(truth)
    verdict = "correct" if truth == detection.label else f"wrong, {there} is there"
    place = f"x={detection.x:.0f}, y={detection.y:.0f}"
    return f"Found {detection.label!r} at {place} with score {detection.score:.2f}: {verdict}."


def demo(out: FilePath = "neuronet-demo") -> Demo:
    """Print what happens, and save page.html, layers.png, comparison.png, scene.png and symbols.model in `out`."""
    figure_file, scene_file, model_file = (Path(out, name) for name in ("layers.png", "scene.png", "symbols.model"))
    comparison_file, page_file = Path(out, "comparison.png"), Path(out, "page.html")
    for path in (figure_file, comparison_file, scene_file):
        check_writable(path)
    check_model_path(model_file)
    check_page_path(page_file)

    say(f"Learning {len(SYMBOLS)} symbols from {EXAMPLES} deformed examples of each.")
    examples = make_symbols(EXAMPLES, SYMBOLS, seed=0)
    model = train_detector(examples, None, background=None, preset="tuned", seed=0, **TRAINING)

    fresh = make_symbols(1, IN_SCENE, seed=1)
    scene = make_scene(fresh.images, IN_SCENE, (120, 160), CLUTTER, examples.images)
    say(f"Asking for {TARGET!r} in a scene of {len(IN_SCENE)} newly deformed symbols and {CLUTTER} pieces of clutter.")
    found = model.detect(scene.image, target=TARGET)
    correct = bool(found) and found[0].label == truth_at(scene, found[0]) == TARGET
    say(*([_told(scene, each) for each in found] or ["Found nothing."]))
    if not correct:
        x, y = scene.boxes[scene.labels.index(TARGET), :2]
        say(f"The true {TARGET!r} is at x={x:.0f}, y={y:.0f}.")

    truth = Truth(scene.boxes, scene.labels).only([TARGET])
    comparison = compare(model, scene.image, truth=[truth], target=TARGET)
    say(f"The counting detector now runs the same object model; see {comparison_file}.", verdict(comparison.as_json()))

    with atomic(comparison_file) as file:
        comparison.plot().savefig(file, format="png")
    with atomic(figure_file) as file:
        model.watch(scene.image, TARGET).figure().savefig(file, format="png")
    with atomic(scene_file) as file:
        Image.fromarray(scene.image).save(file, "png")
    model.save(model_file)
    page(model, scene.image, cues=IN_SCENE, scales=2, examples=examples, title="Finding symbols").save(page_file)
    say(f"To choose cues, gate places and ask why a unit fired, open {page_file} in a browser.")
    again = shlex.join(["neuronet", "detect", str(model_file), str(scene_file), "--target", IN_SCENE[-1]])
    say(f"Every layer's activity is in {figure_file}. Now ask for another symbol:", f"  {again}")
    return Demo(model, scene, found, correct, Path(out), comparison)
