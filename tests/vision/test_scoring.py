import numpy as np
import pytest

from neuronet.errors import DataError
from neuronet.vision.detections import Detection
from neuronet.vision.scoring import match, recall_precision

BOX = [80, 90, 40, 20]  # centre (100, 100), mean side 30


def at(x=100, y=100, side=30, label="7", score=0):
    return Detection(label, score, x - side / 2, y - side / 2, side, side, ((0, 0), (1, 0), (0, 1)))


@pytest.mark.parametrize(
    ("found", "hit"),
    [
        (at(x=107.5), True),
        (at(x=106, y=106), False),
        (at(side=50), True),
        (at(side=51), False),
        (at(side=18), True),
        (at(side=17), False),
        (at(label="1"), False),
    ],
)
def test_a_hit_needs_place_size_and_label(found, hit):
    assert match([found], [7], [BOX]).tolist() == [hit]


def test_each_object_goes_to_its_best_detection():
    assert match([at(score=1), at(x=103, score=2)], ["7"], [BOX]).tolist() == [False, True]


def test_a_detection_claims_the_nearest_object():
    assert match([at(x=106, score=2), at(x=96, score=1)], ["7", "7"], [BOX, [88, 90, 40, 20]]).all()


def test_either_side_may_be_empty():
    assert match([], ["7"], [BOX]).shape == (0,)
    assert match([at()], [], []).tolist() == [False]
    assert [len(curve) for curve in recall_precision([], 0)] == [0, 0]


def test_labels_and_boxes_must_pair_up():
    with pytest.raises(DataError, match="2 labels for 1 boxes"):
        match([], ["7", "1"], [BOX])


def test_the_curves_accumulate_down_the_ranking():
    recall, precision = recall_precision([True, False, True], 4)
    assert np.allclose(recall, [0.25, 0.25, 0.5])
    assert np.allclose(precision, [1, 1 / 2, 2 / 3])
