"""Scene analysis (chapter 10): finding and naming all the objects of a scene, and reading strings."""

from neuronet.reference.scenes.detector import SceneDetector
from neuronet.reference.scenes.reader import String, StringReader
from neuronet.reference.scenes.reader_training import train_reader
from neuronet.reference.scenes.settings import Reading, Settings, check_meant_for, preset
from neuronet.reference.scenes.training import train_scene_detector

__all__ = [
    "Reading",
    "SceneDetector",
    "Settings",
    "String",
    "StringReader",
    "check_meant_for",
    "preset",
    "train_reader",
    "train_scene_detector",
]
