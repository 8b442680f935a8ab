"""The diagram shows every layer and projection, tells their kinds apart, and lets nothing lie behind a layer."""

import runpy
from io import BytesIO
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.transforms import Bbox

import neuronet
from neuronet.engine import Module, Network, OneToOne
from neuronet.errors import SettingError
from neuronet.layers.network import visual_network
from neuronet.layers.presets import preset
from neuronet.view.diagram import plot_network

RANDOM = runpy.run_path(str(Path(__file__).parents[1] / "engine/test_equality.py"))


@pytest.mark.parametrize("which", ["pairs", "faces", 0, 1, 2])
def test_nothing_is_missing_or_hidden(which):
    if which == "faces":
        network = neuronet.load("faces").simulator().network
    elif which == "pairs":
        network = visual_network(preset(), 10)
    else:
        network = RANDOM["random_network"](np.random.default_rng(which))
    ax = plot_network(network)
    ax.figure.draw_without_rendering()
    boxes = {
        name: Bbox.union([each.get_window_extent() for each in ax.patches if each.get_gid() == name])
        for name in network.graph
    }
    assert not any(a.overlaps(b) for a, b in combinations(boxes.values(), 2))
    for text in ax.texts:
        assert any(all(box.contains(*at) for at in text.get_window_extent().corners()) for box in boxes.values())
    lines = [each for each in ax.patches if isinstance(each, PathPatch)]
    assert sorted(each.get_gid() for each in lines) == sorted(f"{a} -> {b}" for a, b in network.graph.edges())
    for line in lines:
        path, (pre, post) = ax.transData.transform_path(line.get_path()), line.get_gid().split(" -> ")
        points = np.concatenate([curve(np.linspace(0, 1, 20)) for curve, _ in path.iter_bezier()])
        assert boxes[pre].padded(8).contains(*points[0]) and boxes[post].padded(8).contains(*points[-1])
        assert not any(box.padded(-2).count_contains(points) for box in boxes.values())


def test_kinds_of_projection_are_told_apart():
    ax = plot_network(visual_network(preset(), 10))
    lines = {each.get_gid(): each for each in ax.patches}
    chosen = [lines[name] for name in ("E -> C", "pool -> U", "A -> M", "W -> A", "F -> M")]
    assert len({(each.get_edgecolor(), each.get_linewidth(), each.get_linestyle()) for each in chosen}) == 5
    assert {"inhibitory", "learning", "delayed", "teacher"} < {each.get_text() for each in ax.get_legend().get_texts()}


def test_names_stay_text_on_the_axes_given():
    network, ax = Network(), Figure().subplots(1, 2)[1]
    network.add(r"$\x_1$", Module())  # as mathematics it could not be drawn
    network.connect(r"$\x_1$", r"$\x_1$", OneToOne(), delayed=True)
    assert plot_network(network, ax) is ax and ax.texts[0].get_text() == r"$\x_1$"
    ax.figure.savefig(BytesIO(), format="png")


@pytest.mark.parametrize(("given", "message"), [(Network(), "no layers"), ("faces", "not a str")])
def test_what_cannot_be_drawn_is_refused(given, message):
    with pytest.raises(SettingError, match=message):
        plot_network(given)
