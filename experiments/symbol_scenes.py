"""Figures 10.10 and 10.11: scenes of the 62 digits and letters, with every symbol found and named."""

from dataclasses import dataclass

import numpy as np

from neuronet.data.datasets import Dataset
from neuronet.data.scenes import Scene, make_scene
from neuronet.data.symbols import NAMES, make_symbols


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    classes: int = 62  # the ten digits, then the small letters and the capitals
    examples: int = 32  # of each class, as in the book
    scenes: int = 100
    symbols: int = 30  # in a scene of 240x320
    largest: float = 1.0  # each symbol, already deformed, is enlarged by up to this factor, and the scene with them
    clutter: int = 0  # 6x6 pieces of symbols in a scene


def training_data(settings: Settings) -> Dataset:
    return make_symbols(settings.examples, NAMES[: settings.classes], 2 * settings.seed)


def make_scenes(settings: Settings) -> list[Scene]:
    """Symbols of random classes, in deformations that are not among the examples and are each used once."""
    random, count = np.random.default_rng(settings.seed), settings.scenes * settings.symbols
    fresh = make_symbols(-(-count // settings.classes), NAMES[: settings.classes], 2 * settings.seed + 1)
    images, labels = np.asarray(fresh.images), np.asarray(fresh.labels)
    shape, scales = (round(240 * settings.largest), round(320 * settings.largest)), (1, settings.largest)
    return [
        make_scene(images[some], labels[some], shape, settings.clutter, scales=scales, seed=int(random.integers(2**31)))
        for some in random.permutation(len(fresh))[:count].reshape(settings.scenes, -1)
    ]
