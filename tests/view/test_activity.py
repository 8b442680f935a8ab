import io
from dataclasses import replace

import numpy as np
import pytest

from neuronet.view.activity import Activity, plot_activity
from neuronet.vision.detections import Detection
from neuronet.vision.pairs import features

AWKWARD = r"$\nosuch{$"


@pytest.fixture
def seen():
    random, shape = np.random.default_rng(0), (30, 40)
    q = random.random((5, *shape)) < 0.3
    return Activity(
        image=random.integers(256, size=shape, dtype=np.uint8),
        detections=[Detection(AWKWARD, 0.9, 4, 6, 8, 8, ())],
        classes=("one", AWKWARD, "three"),
        cue=AWKWARD,
        pixels=random.integers(256, size=shape, dtype=np.uint8),
        corner=(0, 0),
        pair_regions=[np.array([[0, 2], [1, 2]])] * 4,
        e=random.random((8, *shape)) < 0.1,
        c=random.random((32, *shape)) < 0.2,
        f=random.random((264, *shape)) < 0.1,
        a_cued=np.repeat([[False], [True], [False]], 4, axis=1),
        m=[features()[60 * k].arrangement for k in range(5)],
        points=np.array([[k - 2, 2 - k] for k in range(5)]),
        regions=[np.array([[0, 2], [1, 2]])] * 4,
        grid=(8, 8),
        q=q,
        s_field=q.sum(axis=0),
        tau=4,
        selected=np.array([[10, 8], [20, 31]]),
        gated=(10, 8),
        silenced=(20, 31),
        u_gated=np.eye(4, dtype=bool)[..., None],
        u_silenced=np.zeros((4, 4, 1), bool),
        w=random.random((4, 4, 264)) < 0.1,
        a_released=np.arange(4) < np.array([[1], [0], [4]]),
        named="three",
    )


def panels(plot):
    return {ax.get_title("left").split(":")[0]: ax for ax in plot.axes}


def test_every_layer_has_a_panel_and_labels_are_text(seen):
    plot = plot_activity(seen)
    plot.savefig(io.BytesIO())
    titles = [ax.get_title("left").split(":")[0] for ax in plot.axes]
    assert titles == ["Image", "E", "C", "F", "A", "M", "Q", "S", "U at y", "U at y'", "W", "A"]


def test_the_panels_show_the_arrays(seen):
    axes = panels(plot_activity(seen))
    for name, values in {
        "C": seen.c.sum(0),
        "S": seen.s_field,
        "U at y": seen.u_gated.sum(2),
        "W": seen.w.sum(2),
    }.items():
        np.testing.assert_array_equal(axes[name].images[0].get_array(), values)
    assert axes["S"].collections[0].get_offsets().tolist() == [[8, 10], [31, 20]]
    assert [bar.get_height() for bar in axes["A"].containers[-1]] == [1, 0, 4]
    assert [text.get_text() for text in axes["A"].texts] == ["three"]


def test_a_silent_network_can_be_shown(seen):
    silent = replace(
        seen, detections=[], m=[], points=seen.points[:0], q=seen.q[:0], selected=seen.selected[:0], f=seen.f & False
    )
    plot = plot_activity(silent)
    plot.savefig(io.BytesIO())
    assert not panels(plot)["Q"].images[0].get_array().any()
