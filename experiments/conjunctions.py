"""The network with any conjunctions of edges in F, in place of the fixed pairs: what it recognizes and detects."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuronet.compiled import spans
from neuronet.engine import Groups, Maps, Module, Network, Regions, Simulator, Window
from neuronet.engine.wiring import HERE
from neuronet.layers import a_classes, c_regions, e_edges
from neuronet.layers.borrowed import evoking
from neuronet.layers.learning import BATCH
from neuronet.layers.model import Model
from neuronet.layers.presets import Settings
from neuronet.layers.tau_learning import counts_at_centre
from neuronet.vision.regions import box, grid_points
from neuronet.vision.sparse import Arrangement, SparseModel

_TRIES = 30  # edges looked at for each feature that is wanted
_USUAL_ACTIVITY = 5000  # about as many units of W are on in the presets, whose margins suit that


def sampled(
    model: Model, images: np.ndarray, complexity: int, most: int, random: np.random.Generator
) -> list[Arrangement]:
    """Up to `most` distinct arrangements, each a random edge of the images with `complexity` of the parts around it.

    Conjunctions drawn blindly would hardly ever occur. The commoner ones tend to come first.
    """
    simulator, found = model.simulator(), {}
    simulator.show(images)
    parts, edges = simulator.probe("C")[...], random.permutation(simulator.active("E"))[: _TRIES * most]
    for image, edge, row, column in edges.tolist():
        around = np.argwhere(parts[image, :, :, row, column])
        if len(around) >= complexity:
            chosen = sorted(map(tuple, random.permutation(around)[:complexity].tolist()))
            found[Arrangement(edge, tuple(chosen))] = True
        if len(found) == most:
            break
    return list(found)


def window_network(settings: Settings, features: Sequence[Arrangement], points: np.ndarray, spread: int) -> Network:
    """From E to a W that is fixed on the centre. The features are equally complex."""
    network, regions = e_edges.alone(e_edges.edges(settings)), [HERE, *c_regions.regions(settings)]
    parts = [part for each in features for part in ((each.edge, -1), *each.parts)]
    network.add("C", Maps(len(parts)))
    network.connect("E", "C", Regions([e for e, _ in parts], [regions[k + 1] for _, k in parts]))
    network.add("F", Maps(len(features), threshold=len(features[0].parts)))
    network.connect("C", "F", Groups())
    network.add("W", Module((len(points), len(features))))
    network.connect("F", "W", Window(points, box(spread)))
    return network


def frequencies(network: Network, images: np.ndarray) -> np.ndarray:
    """How often each unit of W is on, as (location, feature)."""
    simulator = Simulator(network)
    simulator.show(images)
    return simulator.probe("W")[...].mean(axis=0, dtype=np.float32)


def classifier(
    model: Model, features: Sequence[Arrangement], spread: int, shown: np.ndarray, classes: np.ndarray
) -> Simulator:
    """The `model`'s A on these features, after the presentations. W has one place if it spreads over the grid."""
    grid, settings = model.framing.grid, model.settings
    points = HERE if spread >= max(grid) else grid_points(grid, max(spread // 2, 2)).reshape(-1, 2)
    network = window_network(settings, features, points, spread)
    # Fields spread as the root of the number of active inputs. With fixed margins a small W would never reach them.
    scale = float(frequencies(network, shown[:64]).sum() / _USUAL_ACTIVITY) ** 0.5
    below = settings.depression_margin and round(scale * settings.depression_margin) + 1
    settings = replace(settings, margin=round(scale * settings.margin) + 1, depression_margin=below)
    a_classes.add(network, settings, len(model.labels))
    a_classes.connect(network, settings)
    simulator = Simulator(network, seed=model.seed)
    for start, stop in spans(len(shown), min(BATCH, -(-len(shown) // (settings.halvings + 1)))):
        simulator.show(shown[start:stop])
        simulator.clamp("A", model.patterns(classes[start:stop]))
        simulator.learn("W", "A", rate=0.5 ** (start * (settings.halvings + 1) // len(shown)))
    simulator.release("A")
    return simulator


def rate(model: Model, simulator: Simulator, images: np.ndarray, classes: np.ndarray) -> float:
    simulator.show(images)
    simulator.step()
    return float(np.mean(model.vote(simulator).winners == classes))


def object_model(
    settings: Settings, features: Sequence[Arrangement], points: np.ndarray, spread: int, gains: np.ndarray, count: int
) -> SparseModel:
    """As M does in `tuned`: the `count` features with the largest `gains` over scenery, at most one at a location."""
    places = np.argsort(-gains.max(axis=1), kind="stable")[:count]
    chosen = tuple(features[k] for k in gains[places].argmax(axis=1))
    spreads, regions = tuple(points[places, None] + box(spread)), tuple(c_regions.regions(settings))
    return SparseModel(e_edges.edges(settings), regions, chosen, points[places], spreads, tau=1)


def false_rate(on_objects: np.ndarray, on_scenery: np.ndarray, miss_rate: float) -> float:
    """The share of `on_scenery` that reaches the tau which misses `miss_rate` of the objects.

    Counts are whole, so this lies on the line between the two nearest values of tau.
    """
    tau = np.quantile(on_objects, miss_rate, method="inverted_cdf")
    dropped = (miss_rate - np.mean(on_objects < tau)) / np.mean(on_objects == tau)
    return float(np.mean(on_scenery > tau) + (1 - dropped) * np.mean(on_scenery == tau))


def false_candidates(
    sparse: SparseModel, objects: np.ndarray, scenery: np.ndarray, rim: int, miss_rate: float
) -> float:
    """The share of the pixels of scenery, within its `rim`, where the field of S reaches tau."""
    simulator = evoking(sparse)
    on_objects = counts_at_centre(simulator, objects)
    simulator.show(scenery)
    return false_rate(on_objects, simulator.probe("S", "field")[:, rim:-rim, rim:-rim], miss_rate)
