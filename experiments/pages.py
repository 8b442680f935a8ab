"""The interactive page of a model, or of any simulator, on one image."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from neuronet.data.datasets import Data
from neuronet.data.images import ImageSource, load_image
from neuronet.engine import Phase, Simulator
from neuronet.errors import SettingError, require_whole
from neuronet.experiments.methods import converted, load
from neuronet.experiments.page_search import GATED, Search
from neuronet.experiments.page_training import recorded_training
from neuronet.experiments.page_views import View, chosen_views
from neuronet.layers.model import Model
from neuronet.view.page import Page, Training, script_page, simulator_page
from neuronet.view.page.recorder import Json, cropped
from neuronet.vision.pairs import features

CUES = 8
_SIDES = ("S", "SE", "E", "NE", "N", "NW", "W", "SW")
_ABOUT = {
    **{"E": "edges", "C": "edges in a region", "F": "local features", "A": "classes", "M": "the object model"},
    **{"Cz": "primed regions", "Fz": "primed arrangements", "Q": "primed features", "S": "detection"},
    **{"U": "gated copies", "W": "the window", "pool": "any of S"},
}


def hints_of(model: Any) -> dict[str, Json]:
    hints: dict[str, Json] = {name: {"about": about} for name, about in _ABOUT.items()}
    edges = [f"edge darker to the {side}" for side in _SIDES]
    names = dict.fromkeys(("E", "M", "Cz"), edges)
    if isinstance(model, Model):
        pairs = [
            edges[each.edge]
            + ("" if each.second is None else f", with one to the {_SIDES[each.second]} in region {each.region}")
            for each in features(model.settings.plain_edges)
        ]
        names |= dict.fromkeys(("F", "U", "W") if model.settings.complexity else ("F", "U", "W", "M", "Q"), pairs)
        names["C"] = [f"{edge} in region {k}" for edge in edges for k in range(4)]
        members = model.patterns(np.arange(len(model.labels))).T
        names["A"] = ["of " + (", ".join(np.array(model.labels)[each][:5]) or "no class") for each in members]
        if not model.settings.overlap and len(model.labels) > 1:
            hints["A"] |= {"perRow": model.subsets.shape[1], "about": "a row for each class"}
    return {name: hint | ({"names": names[name]} if name in names else {}) for name, hint in hints.items()}


def _notes(model: Any, views: Sequence[View], cues: Sequence[str]) -> list[str]:
    notes = [
        "Every field and output was read from the simulator. What is missing is marked as not recorded.",
        "Fields of layers with many maps are whole at the first scale and cue, and otherwise kept near the best place.",
    ]
    if cues:
        notes += [
            f"Cues: {len(cues)} of {len(model.labels)} classes (--cue). Only the maps that M primes are kept of Q; "
            "the others are off.",
            f"Scales: {len(views)} (--scales). Of a large image, a window is shown to the network as an image of its "
            "own, so near its border the activity differs from the whole image's (--region). x and y are the window's.",
        ]
    if isinstance(model, Model):
        notes += [
            "Only the ringed places of S can be gated (--places), and U is kept at one place. "
            "The fields of W are kept only when a place is gated, and nothing of U and W for a dragged threshold.",
            "Of a large randomly wired projection, such as A to M, only the synapses onto units seen on are kept.",
        ]
    else:
        notes.append("This is a counting detector's object model run by the network, so there is no A and no gating.")
    return notes


def _model_page(
    model: Any, image: np.ndarray, cues: list[str], scales: int, places: int, examples: Data | None, title: str
) -> Page:
    own = isinstance(model, Model)
    if own and not model.detects and not cues:
        shown = model.prepared(image)[0]
        row, column = shown.shape[0] // 2, shown.shape[1] // 2
        near = [(row + r, column + c) for r in (0, -4, 4) for c in (0, -4, 4)]
        views = [View("", shown, [(r, c) for r, c in near if 0 <= r < shown.shape[0] and 0 <= c < shown.shape[1]])]
        label = str(model.classify(image).labels[0])
    else:
        if not own and len(cues) > 1:
            raise SettingError("the page of a counting detector holds one cue")
        views, found = chosen_views(model, image, cues or model.cues, scales)
        cues = cues or (list(dict.fromkeys([*found, *model.labels]))[:CUES] if own else [model.cues[0]])
        label = model.labels[model.members(cues[0])[0]] if own else cues[0]

    search = Search(model, cues, places)
    recorded = [search.view(view, opening=view is views[0]) for view in views]
    gating: Json = {"layer": "S", "downstream": GATED}
    if own:
        most = len(search.voters) * model.subsets.shape[1]
        gating |= {"window": "W", "voters": "A", "classes": model.labels, "most": most}
    unit = {"layer": "S", "index": 0, "row": views[0].places[0][0], "column": views[0].places[0][1]}
    opening = {"layer": "S", "what": "field", "step": int(own), "unit": unit} if cues else {"layer": "W", "step": 2}
    training = recorded_training(model, views[0], label, examples) if own else []
    notes = _notes(model, views, cues)
    return search.recorder.page(title, recorded, notes, training, hints_of(model), gating=gating, opening=opening)


def page(
    model: Any,
    image: ImageSource | None = None,
    *,
    cues: Sequence[object] | str = (),
    region: Sequence[int] | None = None,
    scales: int = 4,
    places: int = 12,
    examples: Data | None = None,
    steps: int | None = None,
    training: Sequence[Training] = (),
    script: Sequence[Phase] = (),
    curves: Mapping[str, Callable[[Simulator], Any]] | None = None,
    title: str | None = None,
) -> Page:
    """Record a network at work on an image, as one interactive page.

    Parameters
    ----------
    model
        A network model, a counting detector, the file or name of one, or any `Simulator`.
    cues
        The classes that can be evoked. The default is eight, first those that the model finds.
    region
        The part of the image to use: x, y, width, height.
    scales, places
        The most scales or windows to record, and places that can be gated in the first; the others get a quarter.
    examples
        Labelled data for the recorded training. The default is windows of the image.
    steps, training
        For a `Simulator`: how many steps to record, and any `Training` that watched it learn.
    script, curves
        For a `Simulator`, in place of an image and steps: the phases to play, and functions of the simulator to draw
        as a time course.
    """
    if title is None:
        files = [Path(each).name for each in (model, image) if isinstance(each, str | PathLike)]
        title = " on ".join(files) or "neuronet"
    wanted = list(dict.fromkeys(map(str, [cues] if isinstance(cues, str) else cues)))
    if isinstance(model, Simulator):
        if wanted or examples is not None:
            raise SettingError("cues and examples are for a model; clamp a simulator's layers before making its page")
        if script and (image is not None or steps is not None or region is not None or training):
            raise SettingError("a script brings its own images and steps, and has no region or training")
        if script or curves:
            return script_page(model, script, curves or {}, title)
        return simulator_page(model, image, steps=steps, region=region, training=training, title=title)
    if steps is not None or training or script or curves:
        raise SettingError("steps, training, script and curves are for a Simulator, not for a model")
    require_whole("scales", scales, 1)
    require_whole("places", places, 1)
    model = load(model) if isinstance(model, str | PathLike) else model
    if not hasattr(model, "scan") or hasattr(model, "read"):
        raise SettingError(f"a {type(model).__name__} has no network to view; give a network or counting model")
    if image is None:
        raise SettingError("the page of a model needs an image")
    pixels = cropped(load_image(image), region)
    return _model_page(converted(model, "network"), pixels, wanted, scales, places, examples, title)
