"""Learning tau, the threshold of S (section 8.2)."""

from collections.abc import Sequence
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
_CUES = 4  # whose candidates are counted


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


def _learned(
    model: Model, windows: SceneWindows, cues: Sequence[str], miss_rate: float, random: np.random.Generator
) -> int:
    """The highest tau at which S misses at most `miss_rate` of the examples of these cues.

    New objects fit less well than the examples, so it is then lowered while S stays within `candidate_rate`.
    """
    settings, members = model.settings, [model.members(cue) for cue in cues]
    chosen = windows.examples.of_each_class(-(-_EXAMPLES // sum(map(len, members))), random)
    counts = [
        counts_at_centre(model.cued(cue), windows.centred(chosen[classes].ravel(), random))
        for cue, classes in progress(list(zip(cues, members, strict=True)), "Learning tau")
    ]
    tau = max(int(np.quantile(np.concatenate(counts), miss_rate, method="lower")), 1)
    if not settings.candidate_rate:
        return tau
    some = [replace(model.sparse_model(cue), tau=tau) for cue in random.permutation(cues)[:_CUES]]
    sheets = [level for _ in range(_SHEETS // len(some)) for level in windows.scenery(random)]
    return round(np.median([lowered(sparse, sheets, settings.candidate_rate) for sparse in some]))


def learn_tau(model: Model, windows: SceneWindows) -> None:
    """One for all the classes, and one for each cluster."""
    random = randomness(model.seed, "tau")
    model.set_threshold("S", _learned(model, windows, model.labels, model.settings.miss_rate, random) - 1)
    taus = {name: _learned(model, windows, [name], model.settings.cluster_miss_rate, random) for name in model.clusters}
    model.set_clusters({name: replace(cluster, tau=taus[name]) for name, cluster in model.clusters.items()})
