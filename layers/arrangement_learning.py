"""Learning object models made of arrangements (section 11.8), against what S has passed so far."""

from dataclasses import replace

import numpy as np

from neuronet.layers import primed_arrangements
from neuronet.layers.arrangement_search import Search
from neuronet.layers.borrowed import candidates, evoking
from neuronet.layers.learning import randomness
from neuronet.layers.model import Model
from neuronet.layers.scene_windows import SceneWindows
from neuronet.layers.tau_learning import counts_at_centre, lowered
from neuronet.progress import progress
from neuronet.vision.regions import grid_points
from neuronet.vision.sparse import Arrangement, SparseModel

_STAGES = (1 / 8, 1 / 3, 2 / 3, 1)  # of the features; after each, S is run to find harder windows
_WINDOWS = 12_000  # of either kind, shared among the classes
_LEAST_WINDOWS = 1500
_SHEETS = 24
_MISS_RATE = 0.01  # of the unfinished model
_RATE = 0.001  # the share of the pixels that it may select in any case


def passed(sparse: SparseModel, windows: SceneWindows, count: int, random: np.random.Generator) -> np.ndarray:
    """About `count` windows of scenery that S selects, filled up with background if it selects too few."""
    simulator, found, sheets = evoking(sparse), [], max(_SHEETS * count // _WINDOWS, 1)
    for _ in range(sheets):
        levels = windows.scenery(random)
        places = random.permutation(candidates(simulator, levels)[0])[: 2 * count // sheets]
        found.append(windows.cut(levels, places))
        if sum(map(len, found)) >= count:
            break
    return np.concatenate([*found, windows.background(max(count // 4 - sum(map(len, found)), 0), random)])


def learn_arrangements(model: Model, windows: SceneWindows) -> None:
    """Choose the arrangements of each cue. Then the teacher clamps it in A and them in M, and A -> M learns."""
    settings, simulator, classes = model.settings, model.simulator(), windows.examples.classes
    random, count = randomness(model.seed, "arrangements"), max(_WINDOWS // len(model.cues), _LEAST_WINDOWS)
    points = grid_points(model.framing.grid, settings.model_stride).reshape(-1, 2)
    features = min(settings.features, len(points))  # a location of M holds one arrangement
    every, banks = model.sparse([Arrangement(0)] * len(points), points), []
    trial = [level for _ in range(2) for level in windows.scenery(random)]
    for cue in progress(model.cues, "Choosing arrangements", least=1):
        objects = windows.centred(random.choice(np.flatnonzero(np.isin(classes, model.members(cue))), count), random)
        search, others = Search(every, objects, settings.complexity or 1), windows.background(count, random)
        for share in _STAGES:
            search.extend(others, max(round(share * features), 1), random)
            sparse = model.sparse(list(search.chosen.values()), points[list(search.chosen)])
            tau = np.quantile(counts_at_centre(evoking(sparse), objects[:_LEAST_WINDOWS]), _MISS_RATE, method="lower")
            tau = lowered(replace(sparse, tau=max(int(tau), 1)), trial, _RATE)
            others = passed(replace(sparse, tau=tau), windows, count, random)
        banks.append(others)

        pattern = np.zeros((len(points), *primed_arrangements.parts_shape(every.regions)), bool)
        for location, feature in search.chosen.items():
            pattern[location] = primed_arrangements.pattern(feature, every.regions)
        simulator.clamp("A", model.cue(cue))
        simulator.clamp("M", pattern.reshape(simulator.network["M"].shape))
        simulator.learn("A", "M")
    windows.bank = np.concatenate([windows.background(_LEAST_WINDOWS, random), *banks])
