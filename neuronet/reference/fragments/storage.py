"""A fragment model as a file: settings, classes and framing as JSON; each hierarchy as three arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from neuronet.data.checkpoint import Checkpoint
from neuronet.data.files import FilePath
from neuronet.data.model_file import write_model
from neuronet.errors import DataError
from neuronet.progress import progress
from neuronet.reference.fragments.correlation import Box
from neuronet.reference.fragments.hierarchy import Fragment
from neuronet.reference.fragments.model import FragmentModel
from neuronet.reference.fragments.settings import LONGEST, preset
from neuronet.vision.framing import Framing


def save(model: FragmentModel, path: FilePath) -> None:
    header = {
        "method": "fragments",
        "settings": asdict(model.settings),
        "labels": model.labels,
        "objects": model.objects,
        "framing": asdict(model.framing),
        "anchors": model.anchors,
    }
    write_model(path, header, _arrays(model.roots))


def _arrays(roots: Mapping[str, Fragment]) -> dict[str, np.ndarray]:
    arrays = {}
    for number, root in enumerate(roots.values()):
        family = root.family()
        arrays[f"{number}-layout"] = np.array([(len(f.parts), *f.patch.shape, *f.roi) for f in family], np.int32)
        arrays[f"{number}-numbers"] = np.array([(f.threshold, f.information, f.weight, f.bias) for f in family])
        arrays[f"{number}-pixels"] = np.concatenate([f.patch.ravel() for f in family])
    return arrays


def _root(arrays: dict[str, np.ndarray], number: int, grid: tuple[int, int], depth: int) -> Fragment:
    layout = arrays[f"{number}-layout"].astype(np.int64, casting="safe")
    numbers = arrays[f"{number}-numbers"].astype(np.float64, casting="safe")
    pixels = arrays[f"{number}-pixels"].astype(np.uint8, casting="safe")
    counts, shapes, rois = layout[:, 0], layout[:, 1:3], layout[:, 3:]
    if layout.shape[1:] != (7,) or numbers.shape != (len(layout), 4) or pixels.shape != (shapes.prod(axis=1).sum(),):
        raise DataError(f"the arrays of hierarchy {number} do not fit each other")
    if not (abs(numbers) < 1e9).all():
        raise DataError(f"hierarchy {number} has numbers that are not finite, or vast")
    if counts.min() < 0 or counts.sum() != len(layout) - 1 or not counts[0]:
        raise DataError(f"hierarchy {number} is not a tree")
    parents, levels = np.repeat(np.arange(len(layout)), counts), [0]
    for child, parent in enumerate(parents, 1):
        if parent >= child or levels[parent] >= depth:
            raise DataError(f"hierarchy {number} is not a tree of at most {depth} levels")
        levels.append(levels[parent] + 1)
    whole = (rois[1:, :2] + rois[1:, 2:] + shapes[1:] - 1 <= shapes[parents]).all() and shapes[1:].max() <= LONGEST
    if not whole or rois.min() < 0 or min(shapes.min(), rois[:, 2:].min()) < 1 or tuple(shapes[0]) != grid:
        raise DataError(f"a fragment of hierarchy {number} does not fit in its parent")

    patches = np.split(pixels, shapes.prod(axis=1).cumsum()[:-1])
    rows = zip(patches, shapes, rois.tolist(), numbers.tolist(), strict=True)
    family = [Fragment(patch.reshape(shape), Box(*roi), *rest) for patch, shape, roi, rest in rows]
    for part, parent in zip(family[1:], parents, strict=True):
        family[parent].parts += (part,)
    return family[0]


def rebuilt(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> FragmentModel:
    settings, framing = preset("tuned", header["settings"]), Framing(**header["framing"])
    labels, objects = tuple(map(str, header["labels"])), tuple(map(str, header["objects"]))
    one_of_two = len(labels) == 2 and len(objects) == 1 and objects[0] in labels
    if not labels or len(set(labels)) < len(labels) or (objects != labels and not one_of_two):
        raise DataError("its hierarchies do not fit its classes")
    anchors = None if header["anchors"] is None else np.array(header["anchors"], np.float64).reshape(3, 2)
    if anchors is not None and not np.isfinite(anchors).all():
        raise DataError("its anchors are not finite")
    roots = {name: _root(arrays, number, framing.grid, settings.depth) for number, name in enumerate(objects)}
    return FragmentModel(settings, labels, framing, roots, anchors)


def resumably(
    names: Sequence[str],
    learn: Callable[[str], Fragment],
    grid: tuple[int, int],
    depth: int,
    random: np.random.Generator,
    checkpoint: Checkpoint,
) -> dict[str, Fragment]:
    """The hierarchy of each class in turn, of which the checkpoint keeps those that are finished."""
    roots = {}
    if kept := checkpoint.resumed():
        roots = {name: _root(kept[1], number, grid, depth) for number, name in enumerate(names[: kept[0]["done"]])}
        random.bit_generator.state = kept[0]["random"]
    for name in progress(names[len(roots) :], "Learning hierarchies"):
        roots[name] = learn(name)
        checkpoint.offer(lambda: ({"done": len(roots), "random": random.bit_generator.state}, _arrays(roots)))
    return roots
