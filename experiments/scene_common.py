"""What the experiments on scene analysis share: their settings, and scoring a detector on scenes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronet.data.scenes import Scene
from neuronet.experiments.catalogue import Report
from neuronet.experiments.common import words
from neuronet.experiments.compare_trials import Trial
from neuronet.experiments.methods import Detector
from neuronet.progress import progress
from neuronet.reference import scenes
from neuronet.settings import assignments, require_counts
from neuronet.vision.scoring import Truth


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    trees: str = ""  # KEY=VALUE changes to the algorithm's settings, separated by spaces or commas

    def __post_init__(self) -> None:
        require_counts(self, clutter=0)
        self.check()

    def check(self) -> None:
        """Refuse a mistake before any work is done."""
        scenes.preset("book", self.asked)

    @property
    def asked(self) -> dict[str, Any]:
        return assignments(words(self.trees))


def tried(name: str, detector: Detector, test: Sequence[Scene], report: Report, ms: float | None = None) -> Trial:
    """Search the scenes at the detector's own threshold, and report rates and time. `ms` is the published time."""
    truths = [Truth(scene.boxes, scene.labels).only(detector.labels) for scene in test]
    trial = Trial(name, detector, truths)
    for scene in progress(test, "Detecting"):
        trial.run("", scene.image)
    assert trial.rates is not None
    report.figure(f"{name}-recall", trial.rates.recall)
    report.figure(f"{name}-precision", trial.rates.precision)
    report.figure(f"{name}-models", len(getattr(detector, "cues", detector.labels)))
    report.figure(f"{name}-ms-a-scene", 1000 * float(np.median(trial.seconds)), ms)
    return trial
