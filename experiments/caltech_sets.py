"""The memo's five sets, prepared so that neither size nor brightness tells an object from the background."""

from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from PIL import Image, ImageOps

from neuronet.data.collections import pictures_of
from neuronet.data.images import load_image
from neuronet.errors import unknown

HEIGHT = 140
LABELS = np.array(["background", "object"])
_BRIGHTNESS, _CONTRAST = (118, 138), 48  # the range of an image's mean, and its standard deviation


class Plan(NamedTuple):
    """The width of all the images of a set, and how many of each class are for training and for testing."""

    width: int
    objects: tuple[int, int]
    backgrounds: tuple[int, int]


# The memo's numbers, but for want of images: it has 100 and 150 Weizmann objects a side, and 270 + 228 backgrounds
# beside the motorbikes. A width is that of the set's typical object.
SETS = {
    "weizmann-faces": Plan(102, (50, 50), (100, 100)),
    "cows": Plan(212, (50, 50), (150, 150)),
    "leaves": Plan(212, (89, 97), (91, 93)),
    "faces": Plan(212, (218, 218), (218, 218)),
    "motorbikes": Plan(212, (401, 401), (245, 206)),
}


class Part(NamedTuple):
    """A uint8 stack, and the label of each image: "background" or "object"."""

    images: np.ndarray
    labels: np.ndarray

    def some(self, which: np.ndarray | slice) -> "Part":
        return Part(self.images[which], self.labels[which])


def prepared(image: np.ndarray, width: int, random: np.random.Generator) -> np.ndarray:
    """The largest central part of the right proportions, at `HEIGHT`, with a set contrast and a random brightness.

    One brightness for all would leave what clipping takes from the mean, and that differs between the classes.
    """
    grey = np.asarray(ImageOps.fit(Image.fromarray(image), (width, HEIGHT), Image.Resampling.LANCZOS), np.float32)
    grey, brightness = (grey - grey.mean()) * (_CONTRAST / max(float(grey.std()), 1)), random.uniform(*_BRIGHTNESS)
    for _ in range(3):
        grey += brightness - grey.clip(0, 255).mean()
    return np.rint(grey.clip(0, 255)).astype(np.uint8)


@cache
def pictures(kind: str, width: int) -> np.ndarray:
    """All the prepared images of a kind of object, or of the "background"."""
    random = np.random.default_rng(crc32(kind.encode()))
    return np.stack([prepared(load_image(path), width, random) for path in pictures_of(kind)])


def validation_cut(train: Part) -> tuple[Part, Part]:
    """Two thirds of each class of a training part to learn from, and the last third to choose settings on."""
    held = np.zeros(len(train.labels), bool)
    for label in LABELS:
        own = np.flatnonzero(train.labels == label)
        held[own[len(own) - max(len(own) // 3, 1) :]] = True
    return train.some(~held), train.some(held)


def split(name: str, number: int = 0, seed: int = 0) -> tuple[Part, Part]:
    """The training part and the test part of one of `SETS`, for the random split of that `number`.

    Each holds its backgrounds and then its objects, both in a random order. To choose settings, pass the training
    part to `validation_cut`, and leave the test part alone.
    """
    if name not in SETS:
        raise unknown("set", name, SETS)
    plan, random = SETS[name], np.random.default_rng([seed, number, crc32(name.encode())])
    train, test = [], []
    for kind, (learned, tested) in (("background", plan.backgrounds), (name, plan.objects)):
        images = random.permutation(pictures(kind, plan.width))
        train.append(images[:learned])
        test.append(images[learned : learned + tested])
    return _labelled(train), _labelled(test)


def _labelled(classes: list[np.ndarray]) -> Part:
    return Part(np.concatenate(classes), LABELS.repeat([len(each) for each in classes]))
