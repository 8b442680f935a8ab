"""Learning tau, the threshold of S (section 8.2)."""

from dataclasses import replace

import numpy as np

from neuronet.engine import Simulator
from neuronet.layers.borrowed import candidates, evoking
from neuronet.layers.learning import randomness
from neuronet.layers.model import Model
from neuronet.layers.scene_windows import SceneWindows
from neuronet.progress import progress
from neuronet.vision.sparse import SparseModel

_EXAMPLES = 2000
_SHEETS = 16
_CLASSES = 4  # whose candidates are counted


def counts_at_centre(simulator: Simulator, windows: np.ndarray) -> np.ndarray:
    """The highest field of S within a pixel of the centre of each window."""
    row, column = np.array(windows.shape[1:]) // 2
    simulator.show(windows)
    return simulator.probe("S", "field")[:, row - 1 : row + 2, column - 1 : column + 2].max(axis=(1, 2))


def lowered(sparse: SparseModel, scenery: list[np.ndarray], rate: float) -> int:
    """The least tau, from the model's down, at which S selects at most that share of the pixels."""
    allowed, tau = int(rate * sum(image.size for image in scenery)), sparse.tau
    while tau > 1:
        tau -= max(tau // 5, 1)
        _, counts = candidates(evoking(replace(sparse, tau=tau)), scenery)
        if len(counts) > allowed:
            return min(int(np.sort(counts)[-allowed - 1]) + 1, sparse.tau)
    return 1


def learn_tau(model: Model, windows: SceneWindows) -> None:
    """The highest tau at which S misses at most `miss_rate` of the examples.

    New objects fit less well than the examples, so it is then lowered while S stays within `candidate_rate`.
    """
    settings, random = model.settings, randomness(model.seed, "tau")
    chosen = windows.examples.of_each_class(-(-_EXAMPLES // len(model.labels)), random)
    counts = [
        counts_at_centre(model.cued(label), windows.centred(which, random))
        for label, which in progress(list(zip(model.labels, chosen, strict=True)), "Learning tau")
    ]
    tau = max(int(np.quantile(counts, settings.miss_rate, method="lower")), 1)
    if settings.candidate_rate:
        labels = random.permutation(model.labels)[:_CLASSES]
        sheets = [level for _ in range(_SHEETS // len(labels)) for level in windows.scenery(random)]
        each = [
            lowered(replace(model.sparse_model(label), tau=tau), sheets, settings.candidate_rate) for label in labels
        ]
        tau = round(np.median(each))
    model.set_threshold("S", tau - 1)
