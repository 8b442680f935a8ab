"""A simulator of the visual network in chapter 11 of Amit's *2D Object Detection and Recognition*.

The names below are imported on first use, so that the command line starts quickly.
"""

lazy from neuronet.data.datasets import load_data
lazy from neuronet.data.images import load_image
lazy from neuronet.data.scenes import make_scene
lazy from neuronet.data.symbols import make_symbols
lazy from neuronet.data.truth import load_truth
lazy from neuronet.errors import NeuronetError
lazy from neuronet.experiments.batches import detect
lazy from neuronet.experiments.catalogue import list_experiments, run
lazy from neuronet.experiments.compare import compare
lazy from neuronet.experiments.demo import demo
lazy from neuronet.experiments.methods import converted, load, train_classifier, train_detector
lazy from neuronet.experiments.pages import page
lazy from neuronet.experiments.refinement import cost_bounds, refine, reject_by_fit
lazy from neuronet.experiments.report import Report
lazy from neuronet.experiments.responses import responses
lazy from neuronet.experiments.sweep_results import Sweep
lazy from neuronet.experiments.sweeps import sweep
lazy from neuronet.layers.estimators import BoostedNetworkClassifier, NetworkClassifier
lazy from neuronet.layers.learning_curve import LearningCurve
lazy from neuronet.layers.model import Model
lazy from neuronet.reference.fragments.estimators import FragmentsClassifier
lazy from neuronet.reference.hmax.estimators import HmaxClassifier, PixelSVMClassifier
lazy from neuronet.reference.scenes import train_reader
lazy from neuronet.reference.trees.estimators import BinaryTreesClassifier, TreesClassifier
lazy from neuronet.view.probed import plot_layer
lazy from neuronet.vision.detections import Detection
lazy from neuronet.vision.scoring import Truth, score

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
