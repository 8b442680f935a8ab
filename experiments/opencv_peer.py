"""OpenCV's face cascades as detectors with our records, to be scored and timed beside ours. OpenCV is optional."""

import sys
from importlib.util import find_spec
from pathlib import Path

lazy import cv2

from neuronet.data.files import FilePath
from neuronet.data.images import ImageSource, load_image
from neuronet.errors import DataError, NeuronetError, unknown
from neuronet.vision.detections import Detection
from neuronet.vision.search import answer, checked_threshold

CASCADES = {
    "alt2": "haarcascades/haarcascade_frontalface_alt2.xml",
    "default": "haarcascades/haarcascade_frontalface_default.xml",
    "lbp": "lbpcascades/lbpcascade_frontalface.xml",
}
SCALE_FACTOR = 1.1
USUAL_THRESHOLD = 4  # OpenCV's own minNeighbors of 3 keeps groups of four hits
# The wheel holds no LBP cascade. Debian's opencv-data, Homebrew and conda put one under these.
_PREFIXES = (sys.prefix, "/usr", "/usr/local", "/opt/homebrew")


def installed() -> bool:
    return find_spec("cv2") is not None


def cascade_file(name: str) -> Path | None:
    """Where one of the CASCADES is on this computer, if it is."""
    places = [Path(prefix, "share", folder, CASCADES[name]) for prefix in _PREFIXES for folder in ("opencv4", "opencv")]
    if hasattr(cv2, "data"):  # only the wheels have it
        places.insert(0, Path(cv2.data.haarcascades, Path(CASCADES[name]).name))
    return next((path for path in places if path.is_file()), None)


def face_record(x: float, y: float, width: float, height: float, neighbours: float) -> Detection:
    """A cascade's box, read as a face centred 0.53 of its width down, with eyes and mouth 0.4 of it apart."""
    middle, centre, e = x + width / 2, y + 0.53 * width, 0.4 * width
    anchors = (middle - e / 2, centre - e / 3), (middle + e / 2, centre - e / 3), (middle, centre + 2 * e / 3)
    return Detection("face", float(neighbours), x, y, width, height, anchors)


class Cascade:
    """One of the CASCADES by name, or a cascade's XML file. A score is the number of raw hits in a group."""

    labels = ("face",)

    def __init__(self, source: FilePath) -> None:
        if not installed():
            raise NeuronetError("OpenCV is not installed; install 'opencv-python-headless<5'")
        path = cascade_file(str(source)) if source in CASCADES else Path(source)
        if path is None:
            raise DataError(f"OpenCV's {CASCADES[str(source)]} was not found; install opencv-data, or give its path")
        if not path.is_file():
            raise DataError(f"{source}: no such file, nor a cascade's name ({', '.join(CASCADES)})")
        try:
            self._cascade = cv2.CascadeClassifier(str(path))
        except (cv2.error, SystemError) as error:  # the bindings wrap a constructor's error in the second
            raise DataError(f"{path}: not a cascade that OpenCV can read") from error
        if self._cascade.empty():
            raise DataError(f"{path}: not a cascade that OpenCV can read")

    def detect(self, image: ImageSource, threshold: float | None = None, target: object = None) -> list[Detection]:
        """The faces in an image, best first. A threshold of -inf keeps every group of two hits or more."""
        least = checked_threshold(threshold, USUAL_THRESHOLD)
        if target is not None and str(target) not in self.labels:
            raise unknown("class", str(target), self.labels)
        # With minNeighbors=0 OpenCV would not group its hits at all.
        boxes, counts = self._cascade.detectMultiScale2(load_image(image), SCALE_FACTOR, minNeighbors=1)
        groups = sorted((-int(count), *map(float, box)) for box, count in zip(boxes, counts, strict=True))
        found = [face_record(x, y, width, height, -count) for count, x, y, width, height in groups if -count >= least]
        return answer(found, image)
