"""A counting detector as a file: settings, framing and features as JSON; points, regions and trees as arrays."""

from dataclasses import asdict
from typing import Any

import numpy as np

from neuronet.data.files import FilePath
from neuronet.data.model_file import write_model
from neuronet.errors import DataError, SettingError, require_whole
from neuronet.reference.counting.arrangements import Ragged
from neuronet.reference.counting.detector import CountingDetector
from neuronet.reference.counting.poses import Template
from neuronet.reference.counting.search import ObjectModel
from neuronet.reference.counting.settings import Settings, preset
from neuronet.reference.trees import Forest, Growth
from neuronet.settings import changed
from neuronet.vision.edges import Edges
from neuronet.vision.framing import Framing
from neuronet.vision.regions import grid_points
from neuronet.vision.sparse import Arrangement, SparseModel
from neuronet.vision.templates import stored_templates, template_arrays

_LARGEST_GRID = 2048


def _model_contents(model: ObjectModel) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    sparse, template, classifier = model.sparse, model.template, model.classifier
    if classifier is not None and not isinstance(classifier, Forest):
        raise SettingError(
            f"a model file holds only arrays, so it cannot hold the final classifier {type(classifier).__name__}; "
            "train with the default one, or pickle the detector"
        )
    header = {
        "edges": asdict(sparse.edges),
        "features": sparse.features,
        "tau": sparse.tau,
        "peak_radius": sparse.peak_radius,
        "region_edges": sparse.region_edges,
        "template": template.features,
        "tau_a": template.tau,
        "classifier": classifier and classifier.rule,  # how its trees are aggregated
    }
    arrays = {"points": sparse.points, "template": template.points}
    for name, lists in (("regions", sparse.regions), ("spreads", sparse.spreads)):
        arrays[name], arrays[f"{name}-starts"] = Ragged.of_pairs(lists)
    return header, arrays | (
        {f"final-{name}": each for name, each in classifier.arrays().items()} if classifier else {}
    )


def contents(detector: CountingDetector) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    models = [_model_contents(detector.model(label)) for label in detector.labels]
    header = {
        "method": "counting",
        "settings": asdict(detector.settings),
        "labels": detector.labels,
        "framing": asdict(detector.framing),
        "anchors": detector.anchors,
        "models": [header for header, _ in models],
    }
    arrays = {f"{k}-{name}": each for k, (_, own) in enumerate(models) for name, each in own.items()}
    return header, arrays | template_arrays(detector.templates, detector.labels)


def save(detector: CountingDetector, path: FilePath) -> None:
    write_model(path, *contents(detector))


def _under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): each for name, each in arrays.items() if name.startswith(prefix)}


def _rebuilt_model(header: dict, arrays: dict, settings: Settings, grid: tuple[int, int]) -> ObjectModel:
    def offsets(name: str) -> np.ndarray:
        array, limit = arrays[name].astype(np.int64, casting="safe"), 2 * max(grid) + 32
        if array.shape[1:] != (2,) or ((array < -limit) | (array > limit)).any():
            raise DataError(f"its {name} do not fit its grid")
        return array

    def lists(name: str) -> tuple[np.ndarray, ...]:
        return tuple(np.split(offsets(name), arrays[f"{name}-starts"])[1:-1])

    def sparse_model(features: list, points: np.ndarray, spreads: tuple[np.ndarray, ...], tau: int) -> SparseModel:
        arrangements = tuple(Arrangement(edge, tuple((e, k) for e, k in parts)) for edge, parts in features)
        edges, regions = Edges(**header["edges"]), lists("regions")
        return SparseModel(
            edges, regions, arrangements, points, spreads, tau, header["peak_radius"], header["region_edges"]
        )

    sparse = sparse_model(header["features"], offsets("points"), lists("spreads"), header["tau"])
    # A sparse model checks its own features, so the template passes through one.
    points = offsets("template")
    second = sparse_model(header["template"], points, tuple(points[:, None]), header["tau_a"])
    classifier = None
    if header["classifier"] is not None:
        rule = changed(Growth(), {"aggregate": header["classifier"]}).aggregate
        inputs = 8 * grid_points(grid, settings.stride)[..., 0].size
        classifier = Forest.from_arrays(_under("final-", arrays), 2, inputs, rule)
    return ObjectModel(settings, grid, sparse, Template(second.features, points, second.tau), classifier)


def rebuilt(header: dict, arrays: dict[str, np.ndarray]) -> CountingDetector:
    if header["method"] != "counting":
        raise DataError(f"its method is {header['method']!r}")
    settings, framing = preset("tuned", header["settings"]), Framing(**header["framing"])
    rows, columns = framing.grid
    for side in (rows, columns):
        require_whole("a side of its grid", side, 8, _LARGEST_GRID)
    if not header["labels"] or not 0 < framing.scale <= _LARGEST_GRID:
        raise DataError("it has no classes, or an impossible scale")
    anchors = None if header["anchors"] is None else np.array(header["anchors"], float).reshape(3, 2)
    models = {
        str(label): _rebuilt_model(each, _under(f"{k}-", arrays), settings, framing.grid)
        for k, (label, each) in enumerate(zip(header["labels"], header["models"], strict=True))
    }
    detector = CountingDetector(settings, models, framing, anchors)
    detector.templates = stored_templates(arrays, detector.labels)
    return detector
