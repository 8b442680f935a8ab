"""The demo: learn some symbols, ask for one in a cluttered scene, and look at every layer."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from neuronet.data.files import FilePath, atomic, check_writable
from neuronet.data.scenes import Scene, make_scene
from neuronet.data.symbols import make_symbols
from neuronet.experiments.cli_files import check_model_path
from neuronet.experiments.cli_output import say, verdict
from neuronet.experiments.compare import Comparison, compare
from neuronet.layers import c_regions
from neuronet.layers.detector_learning import train_detector
from neuronet.layers.model import Model
from neuronet.view.activity import Activity, plot_activity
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
TRAINING = {"passes": 16, "rounds": 0, "model_examples": 64}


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


def watch(model: Model, scene: Scene, cue: str, detections: list[Detection]) -> Activity:
    """Repeat the two steps of the search with probes on, at the scale and the place of its best answer."""
    levels = model.scan(scene.image).levels
    places, named = model.search(levels, [cue])
    best = places[np.argmax(named.scores + (named.labels == cue))] if len(places) else None
    image = levels[0 if best is None else best[0]]

    first = model.cued(cue)
    first.show(image)
    field = first.probe("S", "field")[0]
    # If S is silent, show what A would say of its highest field.
    row, column = divmod(int(field.argmax()), field.shape[1]) if best is None else best[1:].tolist()
    # The silenced copy to show: the one centred on the farthest object.
    centres = (scene.boxes[:, :2] + scene.boxes[:, 2:] / 2)[:, ::-1] * image.shape / scene.image.shape
    other_row, other_column = centres[np.hypot(*(centres - (row, column)).T).argmax()].astype(int).tolist()

    second = first.fork()
    second.gate("S", [[0, row, column]])
    window = second.probe("W")[0]
    gated, silenced = (second.probe("U")[0, ..., y, x] for y, x in ((row, column), (other_row, other_column)))
    second.step()
    second.release("A")
    vote = model.vote(second)

    return Activity(
        image=scene.image,
        detections=detections,
        classes=model.labels,
        cue=cue,
        e=first.probe("E")[0],
        c=first.probe("C")[0].reshape(-1, *image.shape),
        f=first.probe("F")[0],
        a_cued=first.probe("A")[0][model.subsets],
        m=model.object_model(cue),
        regions=c_regions.regions(model.settings),
        grid=model.framing.grid,
        q=np.array([first.probe("Q")[tuple(unit)] for unit in first.active("M")], bool).reshape(-1, *image.shape),
        s_field=field,
        tau=model.settings.tau or model.settings.features,
        selected=first.active("S")[:, 1:],
        gated=(row, column),
        silenced=(other_row, other_column),
        u_gated=gated,
        u_silenced=silenced,
        w=window,
        votes=vote.units[0],
        named=model.labels[vote.winners[0]],
    )


def _told(scene: Scene, detection: Detection) -> str:
    truth = truth_at(scene, detection)
    there = "no symbol" if truth is None else repr(truth)
    verdict = "correct" if truth == detection.label else f"wrong, {there} is there"
    place = f"x={detection.x:.0f}, y={detection.y:.0f}"
    return f"Found {detection.label!r} at {place} with score {detection.score:.2f}: {verdict}."


def demo(out: FilePath = "neuronet-demo") -> Demo:
    """Print what happens, and save layers.png, comparison.png, scene.png and symbols.model in the folder `out`."""
    figure_file, scene_file, model_file = (Path(out, name) for name in ("layers.png", "scene.png", "symbols.model"))
    comparison_file = Path(out, "comparison.png")
    for path in (figure_file, comparison_file, scene_file):
        check_writable(path)
    check_model_path(model_file)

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
        plot_activity(watch(model, scene, TARGET, found)).savefig(file, format="png")
    with atomic(scene_file) as file:
        Image.fromarray(scene.image).save(file, "png")
    model.save(model_file)
    again = shlex.join(["neuronet", "detect", str(model_file), str(scene_file), "--target", IN_SCENE[-1]])
    say(f"Every layer's activity is in {figure_file}. Now ask for another symbol:", f"  {again}")
    return Demo(model, scene, found, correct, Path(out), comparison)
