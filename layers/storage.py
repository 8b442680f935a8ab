"""A model as a file: its settings, classes and framing as JSON, and each learned projection as an array."""

from dataclasses import asdict

import numpy as np

from neuronet.data.files import FilePath
from neuronet.data.model_file import write_model
from neuronet.errors import DataError, SettingError, require_whole
from neuronet.layers.class_clusters import Cluster
from neuronet.layers.model import Model
from neuronet.layers.presets import Settings
from neuronet.settings import changed
from neuronet.vision.framing import Framing
from neuronet.vision.templates import stored_templates, template_arrays


def contents(model: Model) -> tuple[dict, dict[str, np.ndarray]]:
    if not model.simulator().intact:
        raise SettingError("a model's file cannot hold lesions or noise; save the whole model, and apply them again")
    learned = {f"{pre}-{post}": each for (pre, post), each in model.simulator().store.items() if each.presentations}
    header = {
        "method": "network",
        "settings": asdict(changed(model.settings, asdict(model.settings))),  # 0 and 0.0 give the same file
        "labels": model.labels,
        "framing": asdict(model.framing),
        "seed": model.seed,
        "anchors": model.anchors,
        "clusters": {name: asdict(cluster) for name, cluster in model.clusters.items()},
        "presentations": {name: synapses.presentations for name, synapses in learned.items()},
    }
    # The subsets are stored because NumPy does not promise the same random draws in every release.
    arrays = {"subsets": model.subsets} | {name: synapses.tiles for name, synapses in learned.items()}
    return header, arrays | template_arrays(model.templates, model.labels)


def rebuilt(header: dict, arrays: dict[str, np.ndarray]) -> Model:
    if header["method"] != "network":
        raise DataError(f"its method is {header['method']!r}")
    settings, framing = changed(Settings(), header["settings"]), Framing(**header["framing"])
    if not header["labels"] or not 8 <= min(framing.grid) <= max(framing.grid) <= 4 * settings.grid:
        raise DataError("it has no classes, or an impossible grid")
    if len(arrays["subsets"]) != len(header["labels"]):  # before a network is built for so many
        raise DataError("its class subsets do not fit its classes")
    anchors = None if header["anchors"] is None else np.array(header["anchors"], float).reshape(3, 2)
    model = Model(settings, header["labels"], framing, header["seed"], anchors)
    subsets = arrays["subsets"].astype(np.int64, casting="safe")
    if (
        subsets.shape != model.subsets.shape
        or subsets.min() < 0
        or subsets.max() >= model.simulator().network["A"].size
    ):
        raise DataError("its class subsets do not fit the network")
    model.subsets, model.templates = subsets, stored_templates(arrays, model.labels)
    for name, cluster in header.get("clusters", {}).items():  # format 1 has none
        if not cluster["labels"] or not set(cluster["labels"]) <= set(model.labels):
            raise DataError(f"its cluster {name} is not made of its classes")
        require_whole("the tau of a cluster", cluster["tau"] or 0, 0, 1_000_000)
        model.clusters[name] = Cluster(tuple(cluster["labels"]), cluster["tau"])
    for name, presentations in header["presentations"].items():
        pre, post = name.split("-")
        model.simulator().store[pre, post].restore(arrays.pop(name), int(presentations))
    return model


def save(model: Model, path: FilePath) -> None:
    write_model(path, *contents(model))
