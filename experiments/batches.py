"""Many images at once: each core reads one and searches it, so only a few are ever in memory."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from neuronet.compiled import all_cores, in_threads, spans
from neuronet.data.datasets import Data, as_many, unread
from neuronet.data.images import ImageSource, load_image
from neuronet.experiments.methods import load
from neuronet.limits import memory
from neuronet.progress import progress
from neuronet.vision.detections import Detection
lazy from neuronet.forks import can_fork, in_forks

type Work[Result] = Callable[[str, np.ndarray], Result]

_BYTES_A_PIXEL = 40  # that decoding and searching an image may take
_TURNS = 32  # of each thread, in a step of the progress bar
_WORTH_FORKING = 8  # images for each core


def _shared[Result](
    work: Work[Result], images: list[tuple[str, ImageSource]], cores: int, description: str
) -> list[Result]:
    def one(number: int) -> Result:
        return work(images[number][0], load_image(images[number][1]))

    if cores > 1 and len(images) >= _WORTH_FORKING * cores and can_fork():
        return list(in_forks(one, len(images), cores, description))
    turns = progress(spans(len(images), _TURNS * cores), description)
    return [result for turn in turns for result in in_threads(one, range(*turn), cores)]


def over_images[Result](work: Work[Result], data: Data, description: str) -> list[Result]:
    """`work(name, pixels)` for each image, in order. The first goes alone, so that the others find all prepared."""
    results: list[Result] = []
    for images in unread(data):
        if not results:
            results.append(work(images[0][0], first := load_image(images[0][1])))
            images, cores = images[1:], max(min(all_cores(), memory() // (2 * _BYTES_A_PIXEL * first.size)), 1)
        results += _shared(work, images, cores, description)
    return results


def detect(model: Any, data: Data, threshold: float | None = None, target: object = None) -> list[list[Detection]]:
    """`model.detect` for each image of `data`, on all cores. `model` may also be a file or a shipped name."""
    detector = load(model) if isinstance(model, str | PathLike) else model

    def found(name: str, image: np.ndarray) -> list[Detection]:
        return [replace(each, file=name) for each in detector.detect(image, threshold, target)]

    return over_images(found, as_many(data), "Detecting")
