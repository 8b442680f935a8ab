"""The counting detector of chapter 8, written as the book's algorithm."""

from neuronet.reference.counting.detector import CountingDetector
from neuronet.reference.counting.instantiation import Instantiation
from neuronet.reference.counting.search import Hits
from neuronet.reference.counting.settings import Settings, preset
from neuronet.reference.counting.training import train_counting_detector
from neuronet.reference.counting.voting import candidate_centres, count_map

__all__ = [
    "CountingDetector",
    "Hits",
    "Instantiation",
    "Settings",
    "candidate_centres",
    "count_map",
    "preset",
    "train_counting_detector",
]
