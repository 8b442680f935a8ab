import io

from neuronet.view.scores import plot_precision_recall, plot_roc
from neuronet.view.style import figure
from neuronet.vision.scoring import Scores

SCORES = {r"_$\nosuch{$": Scores([3, 2, 2], [True, False, True], 4), "silent": Scores([], [], 4)}


def test_curves_are_steps_between_the_points_and_names_are_text():
    plot = figure(6, 3)
    left, right = plot.subplots(1, 2)
    roc, curve = plot_roc(SCORES, left).lines[0], plot_precision_recall(SCORES, right).lines[0]
    assert (roc.get_xydata().tolist(), roc.get_drawstyle()) == ([[0, 0], [0, 0.25], [1, 0.5], [10, 0.5]], "steps-post")
    assert (curve.get_xydata().tolist(), curve.get_drawstyle()) == ([[0, 1], [0.25, 1], [0.5, 2 / 3]], "steps-pre")
    plot.savefig(io.BytesIO())
    assert [text.get_text() for text in left.get_legend().get_texts()] == list(SCORES)
