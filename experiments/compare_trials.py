"""One detector over many images: its detections, its times and its scores."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from neuronet.experiments.methods import Detector
from neuronet.vision.detections import Detection
from neuronet.vision.scoring import Rates, Scores, Truth, for_classes, score

FALSE_DETECTIONS = 5, 15, 33


@dataclass
class Trial:
    """`detections` and `seconds` are those of each image at the `threshold`, and so are the `rates` of them all.

    The curves in `scores` come from a second, untimed search at a threshold of -inf. Both are None without `truths`.
    """

    name: str
    detector: Detector
    truths: Sequence[Truth] | None = None
    threshold: float | None = None  # the detector's own
    target: str | None = None
    detections: list[list[Detection]] = field(default_factory=list, repr=False)
    seconds: list[float] = field(default_factory=list, repr=False)
    _candidates: list[list[Detection]] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        if self.truths is not None:
            self.truths = for_classes(self.truths, self.detector.labels if self.target is None else [self.target])

    def _wanted(self, found: Sequence[Detection], file: str) -> list[Detection]:
        return [replace(each, file=file) for each in found if self.target in (None, each.label)]

    def run(self, file: str, image: np.ndarray) -> None:
        """Search the next image."""
        if not self.seconds:  # The first call loads the kernels and starts the threads.
            self.detector.detect(image, self.threshold, self.target)
        start = time.perf_counter()
        found = self.detector.detect(image, self.threshold, self.target)
        self.seconds.append(time.perf_counter() - start)
        self.detections.append(self._wanted(found, file))
        if self.truths is not None:
            everything = found if self.threshold == -math.inf else self.detector.detect(image, -math.inf, self.target)
            self._candidates.append(self._wanted(everything, file))

    @property
    def scores(self) -> Scores | None:
        return None if self.truths is None else score(self._candidates, self.truths)

    @property
    def rates(self) -> Rates | None:
        return None if self.truths is None else score(self.detections, self.truths).at(-math.inf)

    def as_json(self) -> dict[str, Any]:
        scores, rates, figures = self.scores, self.rates, None
        if scores is not None and rates is not None:
            figures = {"objects": scores.objects, **rates._asdict()} | {
                "average_precision": scores.average_precision,
                "equal_error_recall": scores.equal_error_recall,
                "recall_at": {str(false): scores.recall_at(false) for false in FALSE_DETECTIONS},
                "curve": {key: getattr(scores, key).tolist() for key in ("thresholds", "false", "recall", "precision")},
            }
        found = sum(map(len, self.detections))
        return {"name": self.name, "detections": found, "seconds": sum(self.seconds), "scores": figures}
