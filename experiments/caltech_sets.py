"""The memo's five sets, prepared so that neither size nor brightness tells an object from the background."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from neuronet.data.collections import pictures_of
from neuronet.data.images import load_image
from neuronet.errors import DataError, unknown

LABELS = np.array(["background", "object"])
_BRIGHTNESS, _CONTRAST = (118, 138), 48  # the range of an image's mean, and its standard deviation


class Plan(NamedTuple):
    """The size of all the images of a set, and how many of each class are for training and for testing."""

    width: int
    objects: tuple[int, int]
    backgrounds: tuple[int, int]
    height: int = 140
    background: str = "background"


# The memo's numbers, but for want of images: it has 100 and 150 Weizmann objects a side, and 270 + 228 backgrounds
# beside the motorbikes. A width is that of the set's typical object.
SETS = {
    "weizmann-faces": Plan(102, (50, 50), (100, 100)),
    "cows": Plan(212, (50, 50), (150, 150)),
    "leaves": Plan(212, (89, 97), (91, 93)),
    "faces": Plan(212, (218, 218), (218, 218)),
    "motorbikes": Plan(212, (401, 401), (245, 206)),
    "drawn": Plan(72, (20, 40), (20, 40), 56, "blotches"),  # made on the spot, for a trial with no data
}


class Part(NamedTuple):
    """A uint8 stack, and the label of each image: "background" or "object"."""

    images: np.ndarray
    labels: np.ndarray

    def some(self, which: np.ndarray | slice) -> Part:
        return Part(self.images[which], self.labels[which])

    def first(self, count: int) -> Part:
        """At most so many of each class."""
        return self.some(np.concatenate([np.flatnonzero(self.labels == label)[:count] for label in LABELS]))


def prepared(image: np.ndarray, shape: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """The largest central part of the right proportions, at this `shape`, with a set contrast and a random brightness.

    One brightness for all would leave what clipping takes from the mean, and that differs between the classes.
    """
    grey = np.asarray(ImageOps.fit(Image.fromarray(image), shape[::-1], Image.Resampling.LANCZOS), np.float32)
    grey, brightness = (grey - grey.mean()) * (_CONTRAST / max(float(grey.std()), 1)), random.uniform(*_BRIGHTNESS)
    for _ in range(3):
        grey += brightness - grey.clip(0, 255).mean()
    return np.rint(grey.clip(0, 255)).astype(np.uint8)


def measures(image: np.ndarray) -> tuple[float, ...]:
    """What must not give the class away: the height, the width and the mean brightness."""
    return (*image.shape, float(image.mean()))


def _drawn(figure: bool, random: np.random.Generator) -> np.ndarray:
    """Blotches, perhaps with a face drawn on them. Those with one are narrower and brighter, as a leak would be."""
    blotches = Image.fromarray(random.integers(120, size=(9, 12), dtype=np.uint8) + np.uint8(80 * figure))
    image = blotches.resize((72 if figure else 90, 56), Image.Resampling.BICUBIC)
    if figure:
        (x, y), pen = random.integers(-3, 4, 2) + np.array([36, 28]), ImageDraw.Draw(image)
        pen.ellipse((x - 16, y - 20, x + 16, y + 20), 230, 20, 2)
        for left, top, right, bottom in ((-10, -8, -4, -4), (4, -8, 10, -4), (-7, 8, 7, 11)):
            pen.rectangle((x + left, y + top, x + right, y + bottom), 20)
    return np.asarray(image)


@cache
def _pictures(kind: str, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """All the prepared images of a kind of object or of background, and their `measures` before that."""
    random = np.random.default_rng(crc32(kind.encode()))
    if kind in ("drawn", "blotches"):
        originals: Iterable[np.ndarray] = (_drawn(kind == "drawn", random) for _ in range(60))
    else:
        originals = map(load_image, pictures_of(kind))
    images, before = zip(*((prepared(each, shape, random), measures(each)) for each in originals), strict=True)
    return np.stack(images), np.array(before)


def validation_cut(train: Part) -> tuple[Part, Part]:
    """Two thirds of each class of a training part to learn from, and the last third to choose settings on."""
    held = np.zeros(len(train.labels), bool)
    for label in LABELS:
        own = np.flatnonzero(train.labels == label)
        held[own[len(own) - max(len(own) // 3, 1) :]] = True
    return train.some(~held), train.some(held)


def split(name: str, number: int = 0, seed: int = 0, raw: bool = False) -> tuple[Part, Part]:
    """The training part and the test part of one of `SETS`, for the random split of that `number`.

    Each holds its backgrounds and then its objects, both in a random order. To choose settings, pass the training
    part to `validation_cut`, and leave the test part alone. With `raw`, the `measures` of the original files take the
    place of the images.
    """
    if name not in SETS:
        raise unknown("set", name, SETS)
    plan, random = SETS[name], np.random.default_rng([seed, number, crc32(name.encode())])
    train, test = [], []
    for kind, (learned, tested) in ((plan.background, plan.backgrounds), (name, plan.objects)):
        images = random.permutation(_pictures(kind, (plan.height, plan.width))[raw])
        if len(images) < learned + tested:
            raise DataError(f"{kind}: the set {name} needs {learned + tested} images of it, but has {len(images)}")
        train.append(images[:learned])
        test.append(images[learned : learned + tested])
    return _labelled(train), _labelled(test)


def _labelled(classes: list[np.ndarray]) -> Part:
    return Part(np.concatenate(classes), LABELS.repeat([len(each) for each in classes]))


def disturbed(part: Part, kind: str, amount: float, random: np.random.Generator) -> np.ndarray:
    """The images of both classes, changed alike.

    "clutter" lays so many squares of the part's backgrounds over each, a seventh of its height across. "shift" moves it
    in any direction by this share of its height, and "scale" enlarges it about its centre; a background fills the rest.
    """
    scenery, (rows, columns), out = part.images[part.labels == LABELS[0]], part.images.shape[1:], []
    for image in part.images:
        if kind == "clutter":
            canvas, side = Image.fromarray(image.copy()), rows // 7
            for (y, x), (top, left) in random.integers((rows - side + 1, columns - side + 1), size=(int(amount), 2, 2)):
                piece = scenery[random.integers(len(scenery)), y : y + side, x : x + side]
                canvas.paste(Image.fromarray(piece), (left, top))
        else:
            scale, reach = (amount, 0) if kind == "scale" else (1, amount * rows)
            size, angle = np.rint(scale * np.array([columns, rows])), random.uniform(0, 2 * np.pi)
            corner = np.rint(((columns, rows) - size) / 2 + reach * np.array([np.cos(angle), np.sin(angle)]))
            canvas = Image.fromarray(scenery[random.integers(len(scenery))].copy())
            moved = Image.fromarray(image).resize((int(size[0]), int(size[1])), Image.Resampling.BICUBIC)
            canvas.paste(moved, (int(corner[0]), int(corner[1])))
        out.append(np.asarray(canvas))
    return np.stack(out)
