"""What the shipped `faces` model learns from. The CMU+MIT sets A and B are its test, and are not here."""

from pathlib import Path

import numpy as np
from PIL import Image

from neuronet.data.anchors import read_anchors
from neuronet.data.collections import cmu_mit, collection
from neuronet.data.images import load_image, load_images
from neuronet.data.record import Dataset

# Two sets that come without anchors: ours, and the width of the images that they were marked on.
_PORTRAITS = ("orl-faces", "", "orl-anchors.csv", 92), ("caltech", "faces", "caltech-anchors.csv", 448)
_AROUND = 3  # how far an upright crop reaches from a face, in distances between its eyes
# Each of these people is seen once, and those of ORL and Caltech ten times or more.
_ROTATED_COPIES = 2
# The folders of images without a human face, and the step at which they are taken.
_BACKGROUNDS = (
    ("bsds500", "BSDS500/data/images/train", 1),
    ("caltech", "background", 1),
    ("caltech", "leaves", 6),
    ("caltech", "motorbikes_side", 6),
    ("weizmann", "cows", 2),
    ("weizmann", "planes", 4),
    ("coil-20", "coil-20-proc", 12),
)


def upright_crop(image: np.ndarray, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The surroundings of a face, turned to level its eyes, and its anchors there."""
    across, centre = anchors[1] - anchors[0], anchors.mean(axis=0)
    reach = int(_AROUND * np.linalg.norm(across))
    cos, sin = across / np.linalg.norm(across)
    turn = np.array([[cos, -sin], [sin, cos]])
    # Pillow counts from pixel corners, and would fill with black beyond the border.
    corner = centre + 0.5 + 2 * reach - turn @ (reach + 0.5, reach + 0.5)
    crop = Image.fromarray(np.pad(image, 2 * reach, "edge")).transform(
        (2 * reach, 2 * reach),
        Image.Transform.AFFINE,
        np.column_stack([turn, corner]).ravel().tolist(),
        Image.Resampling.BICUBIC,
    )
    return np.array(crop), (anchors - centre) @ turn + reach


def face_examples() -> Dataset:
    """The ORL and Caltech faces, whose anchors are model-labelled, and the CMU rotated set, turned upright."""
    faces = []
    for name, folder, table, width in _PORTRAITS:
        for file, anchors in read_anchors(Path(__file__).parents[1] / "shipped" / table).items():
            image = load_image(path := collection(name) / folder / file)
            faces.append((str(path), image, (anchors.points + 0.5) * image.shape[1] / width - 0.5))
    for path, truth in cmu_mit("rotated").items():
        image = load_image(path)
        faces += [(str(path), *upright_crop(image, each)) for each in truth.places] * _ROTATED_COPIES
    names, images, anchors = zip(*faces, strict=True)
    return Dataset(list(images), np.full(len(names), "face"), names, np.array(anchors))


def _blanked(image: np.ndarray, faces: np.ndarray) -> np.ndarray:
    image = image.copy()
    for anchors in faces:
        reach = 1.5 * np.linalg.norm(anchors[1] - anchors[0])
        (left, top), (right, bottom) = np.maximum(anchors.mean(axis=0) + np.array([[-reach], [reach]]), 0).astype(int)
        image[top:bottom, left:right] = image[top:bottom, left:right].mean()
    return image


def backgrounds() -> Dataset:
    """Pictures with no human face, and the rotated set with its faces painted out, for its clothes and print."""
    paths = [
        path
        for name, folder, step in _BACKGROUNDS
        for path in sorted((collection(name) / folder).glob("*.[jp][pgn][gm]"))[::step]
    ]
    images, rotated = list(load_images(paths)), cmu_mit("rotated")
    images += [_blanked(load_image(path), truth.places) for path, truth in rotated.items()]
    return Dataset(images, None, list(map(str, [*paths, *rotated])))
