"""The sets of photographs that the experiments use, and the ground truth of those that are tests."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neuronet.data.downloads import download, own_copy
from neuronet.data.files import reading
from neuronet.data.images import load_images
from neuronet.data.record import Dataset
from neuronet.data.truth import load_truth
from neuronet.errors import DataError, unknown
from neuronet.vision.scoring import Truth


class Source(NamedTuple):
    """Where a set comes from, and what its folder holds. Only an archive with a known checksum is downloaded."""

    url: str
    content: str
    sha256: str | None = None


SOURCES = {
    "bsds500": Source(
        "https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/BSR/BSR_bsds500.tgz",
        "BSDS500/data/images/train/",
    ),
    "caltech": Source(
        "https://data.caltech.edu/records/6rjah-hdv18 and http://www.robots.ox.ac.uk/~vgg/data/",
        "faces/, background/, leaves/ and motorbikes_side/",
    ),
    "cmu-mit-faces": Source(
        "http://vasc.ri.cmu.edu/idb/images/face/frontal_images/",
        "test/, test-low/, rotated/ and the text of list.html as list.txt",
    ),
    "coil-20": Source(
        "https://www.cs.columbia.edu/CAVE/databases/SLAM_coil-20_coil-100/coil-20/coil-20-proc.zip",
        "coil-20-proc/",
        "517c5594820eb40066ba0ff6842e7f09392bf7fde849bf9cb9c28445b0f29e88",
    ),
    "lgg-mri": Source("https://www.kaggle.com/datasets/mateuszbuda/lgg-mri-segmentation", "kaggle_3m/"),
    "orand-car-a": Source("https://github.com/Fzkuji/Labeled_ORAND-CAR-A", "ORAND-CAR-2014-coco/"),
    "orl-faces": Source("https://www.cl.cam.ac.uk/research/dtg/attarchive/pub/data/att_faces.zip", "s1/ to s40/"),
    "uiuc-cars": Source(
        "https://cogcomp.seas.upenn.edu/Data/Car/CarData.tar.gz",
        "CarData/",
        "d5769bff063ad77c933dab50d3a238886c8a0a3fda509d9b0fb0434d8c901480",
    ),
    "weizmann": Source(
        "https://github.com/google-code-export/sharat-cbcl (leaves/third_party/hmax-model-matlab/weizmann)",
        "cows/, faces_east/ and planes/",
    ),
}
_FACE_FOLDERS = {"test": ("test", "test-low"), "rotated": ("rotated",)}
_CAR_SIZE = 100, 40  # width, height
# The pictures of Chikkerur and Wolf's memo: the collection of each kind, and its files there.
_PICTURES = {
    "weizmann-faces": ("weizmann", "faces_east/*.pgm"),
    "cows": ("weizmann", "cows/*.pgm"),
    "leaves": ("caltech", "leaves/*.jpg"),
    "faces": ("caltech", "faces/*.jpg"),
    "motorbikes": ("caltech", "motorbikes_side/*.jpg"),
    "background": ("caltech", "background/*.jpg"),
}


def collection(name: str) -> Path:
    """The folder of a set: $NEURONET_DATA/name if it is there, or else a checked download."""
    if name not in SOURCES:
        raise unknown("collection", name, SOURCES)
    url, content, sha256 = SOURCES[name]
    if own := own_copy(name):
        return own
    if sha256 is None:
        raise DataError(f"{name}: not found; get it from {url}, and put {content} in $NEURONET_DATA/{name}/")
    return download(name, url, sha256, unpack=True)


def _files(folder: Path, pattern: str) -> list[Path]:
    """In the order of their numbers, where the names differ only by one."""
    if not (paths := sorted(folder.glob(pattern), key=lambda path: (len(path.name), path.name))):
        raise DataError(f"{folder}: there are no files {pattern}")
    return paths


def pictures_of(kind: str) -> list[Path]:
    """The files of one of the memo's five kinds of object, or of its "background"."""
    if kind not in _PICTURES:
        raise unknown("kind of picture", kind, _PICTURES)
    name, pattern = _PICTURES[kind]
    return _files(collection(name), pattern)


def cmu_mit(part: str = "test") -> dict[Path, Truth]:
    """The images of the CMU+MIT sets A and B ("test") or of the "rotated" set, each with its faces, if any.

    The anchors of a face are its left eye, its right eye and the centre of its mouth.
    """
    if part not in _FACE_FOLDERS:
        raise unknown("part of cmu-mit-faces", part, _FACE_FOLDERS)
    root = collection("cmu-mit-faces")
    faces: dict[str, list[np.ndarray]] = {}
    with reading(root / "list.txt", "a list of faces") as file:
        for name, numbers in re.findall(r"^\s*(\S+\.gif) (.*)$", file.read().decode(), re.MULTILINE):
            # Six points: the eyes, the nose, and the mouth's left corner, centre and right corner.
            faces.setdefault(name, []).append(np.array(numbers.split(), float).reshape(6, 2)[[0, 1, 4]])
    paths = [path for folder in _FACE_FOLDERS[part] for path in sorted(_files(root / folder, "*.gif"))]
    return {path: Truth(np.array(faces.get(path.name, []))) for path in paths}


def cheque_amounts(part: str = "train") -> dict[Path, Truth]:
    """The images of the "train" or "val" part of ORAND-CAR-A, each with the labelled boxes of its digits."""
    if part not in ("train", "val"):
        raise unknown("part of orand-car-a", part, ("train", "val"))
    root = collection("orand-car-a") / "ORAND-CAR-2014-coco"
    paths = _files(root / f"images/{part}2017", "*.jpg")
    return dict(zip(paths, load_truth(root / f"annotations/instances_{part}2017.json", paths), strict=True))


class Cars(NamedTuple):
    """Crops of 100x40 with a car and without, and the single-scale test images with the boxes of their cars."""

    positives: Dataset
    negatives: Dataset
    test: dict[Path, Truth]


def uiuc_cars() -> Cars:
    """The UIUC cars. The positives have the label "car"."""
    root = collection("uiuc-cars") / "CarData"

    def crops(pattern: str, label: str | None) -> Dataset:
        paths = _files(root / "TrainImages", pattern)
        return Dataset(load_images(paths), np.full(len(paths), label) if label else None, list(map(str, paths)))

    test = {}
    with reading(root / "trueLocations.txt", "a list of cars") as file:
        for number, corners in re.findall(r"^(\d+):(.*)$", file.read().decode(), re.MULTILINE):
            boxes = [(int(x), int(y), *_CAR_SIZE) for y, x in re.findall(r"\((-?\d+),(-?\d+)\)", corners)]
            test[root / "TestImages" / f"test-{number}.pgm"] = Truth(np.array(boxes))
    return Cars(crops("pos-*.pgm", "car"), crops("neg-*.pgm", None), test)
