"""A short training for the page. A model file keeps no history, so an untrained network of the same kind learns."""

from dataclasses import replace

import numpy as np

from neuronet.data.datasets import Data, dataset
from neuronet.errors import DataError
from neuronet.experiments.page_views import View
from neuronet.layers.learning import present, randomness
from neuronet.layers.model import Model
from neuronet.view.page import Training

TURNS = 12  # each shows something else, then the class


def _from_view(model: Model, view: View, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = model.framing.grid
    padded = np.pad(view.image, [(rows // 2 + 1, rows), (columns // 2 + 1, columns)], mode="edge")
    near = np.array(view.places[0]) + random.integers(0, 3, (TURNS, 2))
    anywhere = random.integers(0, view.image.shape, (TURNS, 2))
    own, other = (np.array([padded[r : r + rows, c : c + columns] for r, c in each]) for each in (near, anywhere))
    return own, other


def _from_data(model: Model, data: Data, label: str, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    examples = dataset(data)
    if examples.labels is None or (is_own := examples.labels == label).all() or not is_own.any():
        raise DataError(f"{examples.names[0]}: examples must be labelled, and hold {label!r} and another class")
    own, other = (random.choice(np.flatnonzero(each), TURNS) for each in (is_own, ~is_own))
    return model.prepared([examples.images[k] for k in own]), model.prepared([examples.images[k] for k in other])


def recorded_training(model: Model, view: View, label: str, examples: Data | None) -> list[Training]:
    random = randomness(model.seed, "training for the page")
    if examples is None:
        shown = _from_view(model, view, random)
        source = "the window at the best place of this image, shifted by up to a pixel, in turn with random windows"
    else:
        shown = _from_data(model, examples, label, random)
        source = f"examples of {label}, in turn with examples of other classes"
    about = f"This is not the model's own history: an untrained network with its rules was shown {source}."
    pupil = Model(replace(model.settings, units=2, overlap=0, networks=1), ["own", "other"], model.framing, model.seed)
    simulator = pupil.simulator()
    lessons = [Training(simulator, "W", "A", about=about)]
    if recalls := model.detects and not model.settings.complexity:  # arrangements are found by a search instead
        lessons.insert(0, Training(simulator, "A", "M", outgoing=True, about=about))
    for turn in range(TURNS):
        for kind, caption in ((1, "Taught as another class."), (0, f"Taught as {label}.")):
            window = shown[kind][turn]
            present(pupil, simulator, window, np.array([kind]))
            if recalls:
                simulator.learn("A", "M")
            for lesson in lessons:
                lesson.note(caption, window)
    return lessons
