"""Which scales, windows and places of an image its page records."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from neuronet.layers.borrowed import candidates
from neuronet.layers.model import Model
from neuronet.view.page.recorder import WINDOW, Box, Place
from neuronet.vision.detections import cluster


class View(NamedTuple):
    """Pixels to show to the network, and the places in them that matter, best first."""

    label: str
    image: np.ndarray
    places: list[Place]


def chosen_views(model: Any, image: np.ndarray, cues: Sequence[str], most: int) -> tuple[list[View], list[str]]:
    """Windows around the best detections and at the scales next to the best; and the names of what was found."""
    scan = model.scan(image)
    if isinstance(model, Model):
        places, named = model.search(scan.levels, cues)
        labels, scores = named.labels, named.scores
    else:
        places, scores = candidates(model.cued(cues[0]), scan.levels)
        labels = np.full(len(places), cues[0])
    # The first cue's own class comes first, whatever else it found.
    kept = cluster(scan.boxes(places), scores + (labels == cues[0]), model.settings.cluster_overlap)
    shapes = np.array([level.shape for level in scan.levels])
    best = places[kept[0]] if len(kept) else np.array([0, *shapes[0] // 2])
    nearest = np.argsort(abs(np.arange(len(shapes)) - best[0]), kind="stable")
    scaled = [[level, *best[1:] * shapes[level] // shapes[best[0]]] for level in nearest]
    good = [places[k] for k in kept[:most] if scores[k] >= model.settings.threshold]

    windows: list[tuple[int, Box, Place]] = []
    for level, row, column in np.array([*scaled[:1], *good[: most // 2], *scaled[1:]]).tolist():
        box = Box.around((row, column), shapes[level].tolist(), WINDOW)
        if len(windows) < most and all((level, box) != each[:2] for each in windows):
            windows.append((level, box, (row - box.top, column - box.left)))

    views: list[View] = []
    ranked = places[np.concatenate([kept, np.argsort(-scores, kind="stable")])]
    for level, box, focus in [windows[0], *sorted(windows[1:])]:
        at, ratio = ranked[ranked[:, 0] == level, 1:] - box[:2], shapes[level, 1] / image.shape[1]
        inside = at[((at >= 0) & (at < box[2:])).all(axis=1)].tolist()
        label = f"{ratio:.3g}"
        if box[2:] != tuple(shapes[level]):
            label += f", from x={box.left / ratio:.0f} y={box.top / ratio:.0f}"
        gates = [(r, c) for r, c in inside] or [focus]
        if not views and len(apart(gates, 4)) < 4:  # something to compare a lone detection with
            gates += [(box.rows * r // 4, box.columns * c // 4) for r in (1, 3) for c in (1, 3)]
        views.append(View(label, box.of(scan.levels[level]), gates))
    return views, list(dict.fromkeys(labels[kept].tolist()))


def apart(places: Sequence[Place], most: int) -> list[Place]:
    """The first places that are far enough from each other to be clicked."""
    kept: list[Place] = []
    for row, column in places:
        if len(kept) < most and all(max(abs(row - r), abs(column - c)) > 3 for r, c in kept):
            kept.append((row, column))
    return kept
