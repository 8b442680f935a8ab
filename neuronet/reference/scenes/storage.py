"""Scene detectors and readers as files: settings and labels as JSON, and their trees as arrays."""

from dataclasses import asdict
from typing import Any

import numpy as np

from neuronet.data.files import FilePath
from neuronet.data.model_file import write_model
from neuronet.errors import DataError
from neuronet.reference.counting import storage as counting
from neuronet.reference.scenes.detector import SceneDetector
from neuronet.reference.scenes.naming import Namer
from neuronet.reference.scenes.reader import StringReader
from neuronet.reference.scenes.settings import Reading, Settings
from neuronet.settings import changed
from neuronet.vision.templates import stored_templates, template_arrays


def contents(model: SceneDetector | StringReader) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if isinstance(model, StringReader):
        header, arrays = {"method": "reader", "settings": asdict(model.settings)}, {"shapes": model.shapes}
    else:
        clusters, arrays = counting.contents(model.clusters)
        header = {"method": "scenes", "settings": asdict(model.scene_settings), "clusters": clusters}
        arrays |= template_arrays(model.templates, model.labels)
    return header | {"labels": model.labels}, arrays | model.namer.arrays()


def save(model: SceneDetector | StringReader, path: FilePath) -> None:
    write_model(path, *contents(model))


def rebuilt(header: dict, arrays: dict[str, np.ndarray]) -> SceneDetector | StringReader:
    if not (labels := [str(label) for label in header["labels"]]):
        raise DataError("it has no classes")
    if header["method"] == "scenes":
        # The templates are of the classes, not of the clusters.
        others = {name: each for name, each in arrays.items() if not name.startswith("templates-")}
        settings, clusters = changed(Settings(), header["settings"]), counting.rebuilt(header["clusters"], others)
        namer = Namer.from_arrays(arrays, settings, clusters.framing.grid, len(labels))
        detector = SceneDetector(settings, labels, clusters, namer)
        detector.templates = stored_templates(arrays, labels)
        return detector
    reading, shapes = changed(Reading(), header["settings"]), arrays["shapes"].astype(np.float64)
    if shapes.shape[1:] != (3,) or not 0 < len(shapes) <= reading.slices or not (abs(shapes) < 20).all():
        raise DataError("the shapes of its slices are impossible")
    return StringReader(reading, labels, shapes, Namer.from_arrays(arrays, reading, (reading.grid,) * 2, len(labels)))
