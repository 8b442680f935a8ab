"""The network and the algorithms beside it, behind one `load`, one `train_classifier` and one `train_detector`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

import numpy as np

import neuronet
from neuronet.data.checkpoint import Checkpoint
from neuronet.data.datasets import Data, dataset
from neuronet.data.files import FilePath, cause
from neuronet.data.images import ImageSource
from neuronet.data.model_file import read_model
from neuronet.errors import DataError, SettingError, unknown
from neuronet.vision.detections import Detection
lazy from neuronet.layers import presets
lazy from neuronet.layers.borrowed import BorrowedNetwork
lazy from neuronet.layers.detector_learning import train_detector as train_network_detector
lazy from neuronet.layers.learning import train_classifier as train_network_classifier
lazy from neuronet.layers.model import Model
lazy from neuronet.reference import counting, scenes
lazy from neuronet.reference.counting import CountingDetector

# Each method is imported only when it is used.
_STORAGE = {
    "network": "neuronet.layers.storage",
    "counting": "neuronet.reference.counting.storage",
    "trees": "neuronet.reference.trees.storage",
    "scenes": "neuronet.reference.scenes.storage",
    "reader": "neuronet.reference.scenes.storage",
    "hmax": "neuronet.reference.hmax.storage",
    "fragments": "neuronet.reference.fragments.storage",
}
METHODS = ("network", "counting")  # the detectors that can run each other's object models
DETECTORS = (*METHODS, "fragments")
CLASSIFIERS = ("network", "trees", "hmax", "fragments")
SHIPPED = Path(neuronet.__file__).with_name("shipped")


class Detector(Protocol):
    """All that scoring and timing ask of a detector."""

    @property
    def labels(self) -> Sequence[str]: ...

    def detect(self, image: ImageSource, threshold: float | None = None, target: object = None) -> list[Detection]: ...


def check_method(method: str, job: str = "detector") -> None:
    if job == "classifier" and method == "counting":
        raise SettingError("the method counting makes only detectors; use `train detector`, or --method network")
    if method not in (known := CLASSIFIERS if job == "classifier" else DETECTORS):
        raise unknown("method", method, known)


def _reference(method: str) -> Any:
    return import_module(f"neuronet.reference.{method}")


def load(model: FilePath) -> Any:
    """Read a model file of any method, or a model that ships with neuronet, such as "faces".

    A file of that name wins over the shipped model. A folder does not: it may well hold the user's own faces.
    """
    shipped = {path.stem: path for path in SHIPPED.glob("*.model")}
    if str(model) in shipped and not Path(model).is_file():
        model = shipped[str(model)]
    elif shipped and not Path(model).exists():
        raise DataError(f"{model}: no such file, nor a model that ships with neuronet ({', '.join(sorted(shipped))})")
    header, arrays = read_model(model)
    if (method := header.get("method")) not in tuple(_STORAGE):
        raise DataError(f"{model}: not a usable network model, nor one of an algorithm: its method is {method!r}")
    rebuilt = import_module(_STORAGE[method]).rebuilt
    try:
        return rebuilt(header, arrays)
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else cause(error)
        raise DataError(f"{model}: not a usable {method} model: {fault}") from error


def check_settings(method: str, preset: str, job: str, changes: Mapping[str, object]) -> None:
    """Refuse, before any data is read, a preset or a setting that the method does not have."""
    check_method(method, job)
    if method == "network":
        presets.preset(preset, job, changes)
    elif method != "counting":
        _reference(method).preset(preset, changes)
    else:
        # The data will decide between the two.
        several = not changes.keys() <= {field.name for field in fields(counting.Settings)}
        (scenes if several else counting).preset(preset, changes)


def train_classifier(
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    method: str = "network",
    preset: str = "tuned",
    seed: int = 0,
    record: Any = None,
    checkpoint: FilePath | None = None,
    **changes: Any,
) -> Any:
    """Learn to name isolated objects.

    Parameters
    ----------
    data
        A path or a data set's name, a `Dataset`, or images in memory.
    labels
        One for each image in memory.
    method
        "network" gives a `Model` (chapter 11), "trees" a `TreeModel` (chapter 9), "hmax" an `HmaxModel`, and
        "fragments" a `FragmentModel`.
    record
        A `LearningCurve`, to be measured while the network learns.
    checkpoint
        A file in which a long training keeps its progress. The same call resumes from it, and gives the same model.
    **changes
        Settings that differ from the preset's. Each method has its own, and a misspelt one is an error.
    """
    check_settings(method, preset, "classifier", changes)
    if record is not None and (method != "network" or checkpoint is not None):
        other = "a training that resumes" if method == "network" else f"the method {method}"
        raise SettingError(f"record follows a network as it learns from the start; {other} has none")
    examples, how = dataset(data, labels), {"preset": preset, "seed": seed, **changes}
    kept = Checkpoint(checkpoint, {"classifier": method, **how}, [examples])
    if method != "network":
        return getattr(_reference(method), f"train_{method}")(examples, checkpoint=kept, **how)
    return train_network_classifier(examples, record=record, checkpoint=kept, **how)


def train_detector(
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    method: str = "network",
    background: Data | None = None,
    preset: str = "tuned",
    seed: int = 0,
    checkpoint: FilePath | None = None,
    **changes: Any,
) -> Any:
    """Learn to find objects in scenes and to name them.

    Parameters
    ----------
    data
        Centred crops, or images with anchors: a path or a data set's name, a `Dataset`, or images in memory.
    labels
        One for each image in memory. Images with no labels are of the class "object".
    method
        "network" gives a `Model` (chapter 11). "counting" gives a `CountingDetector` (chapter 8) for one class, and a
        `SceneDetector` (chapter 10) for several. "fragments" gives a `FragmentModel` that scans scenes.
    background
        Images that hold none of the objects. The default is made from the examples, in pieces or turned over.
    checkpoint
        As for `train_classifier`. The method "counting" has none.
    **changes
        Settings that differ from the preset's. Each method has its own, and a misspelt one is an error.
    """
    check_method(method)
    crops, scenery = dataset(data, labels), None if background is None else dataset(background)
    how: dict[str, Any] = {"preset": preset, "seed": seed, **changes}
    if method == "counting":
        if checkpoint is not None:
            raise SettingError("the method counting cannot resume from a checkpoint")
        several = crops.labels is not None and len(np.unique(crops.labels)) > 1
        scenes.check_meant_for(several, changes)
        train = scenes.train_scene_detector if several else counting.train_counting_detector
        return train(crops, background=scenery, **how)
    kept = Checkpoint(checkpoint, {"detector": method, **how}, [crops] if scenery is None else [crops, scenery])
    if method == "fragments":
        return _reference(method).train_fragment_detector(crops, background=scenery, checkpoint=kept, **how)
    return train_network_detector(crops, background=scenery, checkpoint=kept, **how)


def method_of(model: object) -> str:
    return "network" if isinstance(model, Model | BorrowedNetwork) else "counting"


def converted(model: Any, method: str, target: object = None) -> Any:
    """A model that either method learned, as `method` runs it.

    Only the object models cross over, so the other side has no classifier: it scores by the features that it finds.
    With a `target`, the network lends the model of that class alone, even if it otherwise evokes clusters.
    """
    check_method(method)
    if hasattr(model, "roots") or method == "fragments":
        if not hasattr(model, "roots") or method != "fragments":
            raise SettingError(
                "a fragment hierarchy runs by its own method alone, and that method runs no other model; "
                "use `detect` without --method, or `compare --against`"
            )
        return model
    if not hasattr(model, "scan"):
        kind = "reader" if hasattr(model, "read") else "classifier"
        raise SettingError(f"this model is a {kind}, with no object models; make one with `train detector`")
    if method == method_of(model):
        return model
    if method == "counting":
        return CountingDetector.borrowed(model, None if target is None else [str(target)])
    return BorrowedNetwork(model)
