"""A simulator of the visual network in chapter 11 of Amit's *2D Object Detection and Recognition*.

The names below are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neuronet.data.datasets import load_data
    from neuronet.data.images import load_image
    from neuronet.data.scenes import make_scene
    from neuronet.data.symbols import make_symbols
    from neuronet.errors import NeuronetError
    from neuronet.experiments.catalogue import list_experiments, run
    from neuronet.experiments.demo import demo
    from neuronet.layers.detector_learning import train_detector
    from neuronet.layers.estimators import BoostedNetworkClassifier, NetworkClassifier
    from neuronet.layers.learning import train_classifier
    from neuronet.layers.model import Model
    from neuronet.layers.storage import load
    from neuronet.vision.detections import Detection

_HOMES = {
    "BoostedNetworkClassifier": "layers.estimators",
    "Detection": "vision.detections",
    "Model": "layers.model",
    "NetworkClassifier": "layers.estimators",
    "NeuronetError": "errors",
    "demo": "experiments.demo",
    "list_experiments": "experiments.catalogue",
    "load": "layers.storage",
    "load_data": "data.datasets",
    "load_image": "data.images",
    "make_scene": "data.scenes",
    "make_symbols": "data.symbols",
    "run": "experiments.catalogue",
    "train_classifier": "layers.learning",
    "train_detector": "layers.detector_learning",
}

__all__ = [
    "BoostedNetworkClassifier",
    "Detection",
    "Model",
    "NetworkClassifier",
    "NeuronetError",
    "demo",
    "list_experiments",
    "load",
    "load_data",
    "load_image",
    "make_scene",
    "make_symbols",
    "run",
    "train_classifier",
    "train_detector",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'neuronet' has no attribute {name!r}")
    return getattr(import_module(f"neuronet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
