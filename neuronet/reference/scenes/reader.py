"""Reading a string without segmenting it: slices are located and classified, and the best chain of them is taken."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from neuronet.data.files import FilePath
from neuronet.data.images import ImageSource, load_image
from neuronet.errors import require_whole, unknown
from neuronet.reference.scenes import lines
from neuronet.reference.scenes.chains import best_chain
from neuronet.reference.scenes.naming import Namer
from neuronet.reference.scenes.settings import Reading
from neuronet.vision.detections import Detection
from neuronet.vision.search import TRIANGLE, answer, checked_threshold, records
lazy from neuronet.reference.scenes.storage import save

_LONGEST = 1000  # of a fixed length
_HOPELESS = -0.1  # a slice that gains less gets no second look
_MOST_INK = 1.5  # of a typical symbol's: more gains nothing
_SMALLEST = 5  # rows or columns: a smaller image has no edges


@dataclass(frozen=True)
class String:
    """What was read in an image: its `symbols` from left to right."""

    symbols: tuple[Detection, ...]
    file: str | None = None

    @property
    def text(self) -> str:
        """The labels, with spaces between them if any is longer than one character."""
        labels = [each.label for each in self.symbols]
        return ("" if all(len(label) == 1 for label in labels) else " ").join(labels)

    @property
    def score(self) -> float:
        """That of the least certain symbol, or 0 if there is none."""
        return min((each.score for each in self.symbols), default=0.0)

    def as_json(self) -> dict[str, Any]:
        symbols = [each.as_json() | {"file": self.file} for each in self.symbols]
        return {"file": self.file, "text": self.text, "score": self.score, "symbols": symbols}


class StringReader:
    """Made by `train_reader` or `load`. It may be used from several threads at once."""

    def __init__(self, settings: Reading, labels: Sequence[str], shapes: np.ndarray, namer: Namer) -> None:
        self.settings, self.labels, self.namer = settings, tuple(labels), namer
        self.shapes = shapes  # of the slices; see `lines.shapes_of`

    def __repr__(self) -> str:
        return f"<StringReader of {len(self.labels)} classes>"

    def save(self, path: FilePath) -> None:
        save(self, path)

    def _classified(self, inked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The box of each slice that may be a symbol, and the weights on the classes there."""
        if min(inked.shape) < _SMALLEST or not inked.any():
            return np.zeros((0, 4)), np.zeros((0, len(self.labels)))
        levels, side = lines.levels_of(inked), self.settings.grid
        poses = self.namer.located(levels, lines.slices(self.shapes, inked.shape, side))
        boxes, weights = lines.boxes_of(poses, side), self.namer.weights(levels, poses)
        hopeful = self._gains(inked, boxes, weights) > _HOPELESS
        weights[hopeful] = self.namer.second_look(levels, poses[hopeful])
        return boxes, weights

    def _gains(self, inked: np.ndarray, boxes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Confidence alone would prefer the loop of a 9 to the 9, so a slice also gains by the ink that it explains."""
        s, best, (inside, across) = self.settings, weights.max(axis=1), lines.ink_in(inked, boxes)
        typical = (inside * best**4).sum() / max((best**4).sum(), 1e-30)  # of the confident slices
        explained = s.ink * np.minimum(inside / (typical + 1), _MOST_INK) + s.wholeness * inside / (across + 1)
        return best - s.emptiness * (1 - weights.sum(axis=1)) + explained - s.cost

    def _records(self, image: ImageSource, boxes: np.ndarray, weights: np.ndarray) -> list[Detection]:
        labels, triangles = (
            np.array(self.labels)[weights.argmax(axis=1)],
            boxes[:, None, :2] + boxes[:, None, 2:] * TRIANGLE,
        )
        return answer(records(labels, weights.max(axis=1), boxes, triangles - 0.5), image)

    def classified(self, image: ImageSource) -> list[Detection]:
        """Every slice under its likeliest name, best first, before any chain is chosen (figure 10.13)."""
        return sorted(
            self._records(image, *self._classified(lines.ink(load_image(image)))), key=lambda each: -each.score
        )

    def read(self, image: ImageSource, length: int | None = None) -> String:
        """The string in an image of one line. Given a `length`, it has so many symbols, or none if they do not fit."""
        if length is not None:
            require_whole("length", length, 1, _LONGEST)
        boxes, weights = self._classified(inked := lines.ink(load_image(image)))
        spans, s = np.column_stack([boxes[:, 0], boxes[:, 0] + boxes[:, 2]]), self.settings
        chain = best_chain(spans, self._gains(inked, boxes, weights), s.overlap, s.crowding, length)
        symbols = self._records(image, boxes[chain], weights[chain])
        return String(tuple(symbols), str(image) if isinstance(image, str | PathLike) else None)

    def detect(self, image: ImageSource, threshold: float | None = None, target: object = None) -> list[Detection]:
        """The symbols of the string, best first. A `threshold` can drop some of them, but adds none."""
        if target is not None and str(target) not in self.labels:
            raise unknown("class", str(target), self.labels)
        least = checked_threshold(threshold, 0)
        found = [each for each in self.read(image).symbols if each.score >= least]
        return sorted((each for each in found if target is None or each.label == str(target)), key=lambda d: -d.score)
