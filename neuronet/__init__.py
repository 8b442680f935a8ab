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
    from neuronet.data.truth import load_truth
    from neuronet.errors import NeuronetError
    from neuronet.experiments.batches import detect
    from neuronet.experiments.catalogue import list_experiments, run
    from neuronet.experiments.compare import compare
    from neuronet.experiments.demo import demo
    from neuronet.experiments.methods import converted, load, train_classifier, train_detector
    from neuronet.experiments.pages import page
    from neuronet.experiments.refinement import cost_bounds, refine, reject_by_fit
    from neuronet.experiments.report import Report
    from neuronet.experiments.responses import responses
    from neuronet.experiments.sweep_results import Sweep
    from neuronet.experiments.sweeps import sweep
    from neuronet.layers.estimators import BoostedNetworkClassifier, NetworkClassifier
    from neuronet.layers.learning_curve import LearningCurve
    from neuronet.layers.model import Model
    from neuronet.reference.fragments.estimators import FragmentsClassifier
    from neuronet.reference.hmax.estimators import HmaxClassifier, PixelSVMClassifier
    from neuronet.reference.scenes import train_reader
    from neuronet.reference.trees.estimators import BinaryTreesClassifier, TreesClassifier
    from neuronet.view.probed import plot_layer
    from neuronet.vision.detections import Detection
    from neuronet.vision.scoring import Truth, score

_HOMES = {
    "BinaryTreesClassifier": "reference.trees.estimators",
    "BoostedNetworkClassifier": "layers.estimators",
    "Detection": "vision.detections",
    "FragmentsClassifier": "reference.fragments.estimators",
    "HmaxClassifier": "reference.hmax.estimators",
    "LearningCurve": "layers.learning_curve",
    "Model": "layers.model",
    "NetworkClassifier": "layers.estimators",
    "NeuronetError": "errors",
    "PixelSVMClassifier": "reference.hmax.estimators",
    "Report": "experiments.report",
    "Sweep": "experiments.sweep_results",
    "TreesClassifier": "reference.trees.estimators",
    "Truth": "vision.scoring",
    "compare": "experiments.compare",
    "converted": "experiments.methods",
    "cost_bounds": "experiments.refinement",
    "demo": "experiments.demo",
    "detect": "experiments.batches",
    "list_experiments": "experiments.catalogue",
    "load": "experiments.methods",
    "load_data": "data.datasets",
    "load_image": "data.images",
    "load_truth": "data.truth",
    "make_scene": "data.scenes",
    "make_symbols": "data.symbols",
    "page": "experiments.pages",
    "plot_layer": "view.probed",
    "refine": "experiments.refinement",
    "reject_by_fit": "experiments.refinement",
    "responses": "experiments.responses",
    "run": "experiments.catalogue",
    "score": "vision.scoring",
    "sweep": "experiments.sweeps",
    "train_classifier": "experiments.methods",
    "train_detector": "experiments.methods",
    "train_reader": "reference.scenes",
}

__all__ = [
    "BinaryTreesClassifier",
    "BoostedNetworkClassifier",
    "Detection",
    "FragmentsClassifier",
    "HmaxClassifier",
    "LearningCurve",
    "Model",
    "NetworkClassifier",
    "NeuronetError",
    "PixelSVMClassifier",
    "Report",
    "Sweep",
    "TreesClassifier",
    "Truth",
    "compare",
    "converted",
    "cost_bounds",
    "demo",
    "detect",
    "list_experiments",
    "load",
    "load_data",
    "load_image",
    "load_truth",
    "make_scene",
    "make_symbols",
    "page",
    "plot_layer",
    "refine",
    "reject_by_fit",
    "responses",
    "run",
    "score",
    "sweep",
    "train_classifier",
    "train_detector",
    "train_reader",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'neuronet' has no attribute {name!r}")
    return getattr(import_module(f"neuronet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
