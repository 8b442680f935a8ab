import numpy as np
import pytest

from neuronet.view.glyphs import plot_object_model
from neuronet.view.style import figure
from neuronet.vision.edges import Edges
from neuronet.vision.pairs import Feature, features
from neuronet.vision.regions import pair_boxes

REGIONS = pair_boxes(4, 3)


def strokes(rows, grid=(20, 30)):
    ax = figure(2, 2).subplots()
    assert plot_object_model(np.array(rows), REGIONS, grid, ax) is ax
    ax.figure.draw_without_rendering()
    return ax, {lines.get_label(): np.array(lines.get_segments()) for lines in ax.collections}


@pytest.mark.parametrize("towards", [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
def test_a_glyph_lies_along_the_edge_that_turns_it_on_with_its_dark_side_dark(towards):
    slope = np.tensordot(towards, np.mgrid[-10:10, -15:15], 1)
    image = np.round(128 - 120 * np.tanh(slope / 2 - 0.1)).astype(np.uint8)
    edge = Edges()(image).sum(axis=(1, 2)).argmax()
    _, drawn = strokes([[0, 0, features(True).index(Feature(edge))]])
    (dark,), (light,) = drawn["edge, dark side"], drawn["edge, light side"]
    assert (dark[1] - dark[0]) @ towards[::-1] == pytest.approx(0)
    assert (dark - light).mean(axis=0) @ towards[::-1] > 0
    assert not drawn["pair"].size


def test_a_pair_is_joined_to_its_region_in_the_pixels_of_the_grid():
    ax, drawn = strokes([[-3, 5, features().index(Feature(2, 0, 1))]])
    assert drawn["pair"].tolist() == [[[20, 7], [24, 3]]]
    second = np.concatenate([drawn["second edge, dark side"], drawn["second edge, light side"]])
    assert second.mean(axis=(0, 1)) == pytest.approx([24, 3])
    assert second[0, 0, 1] == second[0, 1, 1]  # type 0 is horizontal, unlike the first edge
    assert (ax.get_xlim(), ax.get_ylim()) == ((-0.5, 29.5), (19.5, -0.5))


def test_an_empty_model_draws_nothing():
    assert not any(lines.size for lines in strokes([])[1].values())
