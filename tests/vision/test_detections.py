import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuronet.errors import DataError, SettingError
from neuronet.vision.detections import Detection, cluster


def plain_cluster(boxes, scores, overlap):
    def clash(a, b):
        shared = np.maximum(np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2]), 0)
        return shared.prod() > overlap * min(a[2:].prod(), b[2:].prod())

    kept = []
    for index in sorted(range(len(boxes)), key=lambda index: -scores[index]):
        if not any(clash(boxes[index], boxes[other]) for other in kept):
            kept.append(index)
    return kept


def test_the_record_is_plain_json():
    found = Detection("7", np.int32(12), np.float32(1.5), 2, 30, 40, tuple(np.float32([[1, 2], [3, 4], [5, 6]])))
    box = {"x": 1.5, "y": 2, "width": 30, "height": 40}
    expected = {"file": None, "label": "7", "score": 12, **box, "anchors": [[1, 2], [3, 4], [5, 6]]}
    assert json.loads(json.dumps(found.as_json())) == expected


@given(st.integers(0, 2**32 - 1), st.integers(0, 80), st.sampled_from([0, 0.3, 0.5, 0.9, 1]), st.floats(0, 1.5))
def test_cluster_is_greedy_suppression(seed, count, overlap, variety):
    rng = np.random.default_rng(seed)
    boxes = np.rint(np.hstack([rng.uniform(-50, 50, (count, 2)), rng.lognormal(2.5, variety, (count, 2))]))
    scores = rng.integers(0, 6, count).astype(np.uint8)
    assert cluster(boxes, scores, overlap).tolist() == plain_cluster(boxes, scores.tolist(), overlap)


def test_a_box_inside_a_better_one_is_dropped_and_then_suppresses_nothing():
    assert cluster([[0, 0, 100, 100], [90, 0, 20, 20], [100, 0, 20, 20]], [3, 2, 1]).tolist() == [0, 2]


def test_many_boxes_with_a_distant_one():
    corners = np.indices((300, 300)).reshape(2, -1).T * 12
    boxes = np.hstack([np.vstack([corners, corners + 1, [[1e15, -1e15]]]), np.full((180_001, 2), 10)])
    assert cluster(boxes, np.zeros(len(boxes))).tolist() == [*range(90_000), 180_000]


def test_bad_input_is_refused():
    for boxes in [[[0, 0, 1]], [[0, 0, -1, 1]], [[np.nan, 0, 1, 1]]]:
        with pytest.raises(DataError):
            cluster(boxes, [1])
    with pytest.raises(SettingError, match="overlap"):
        cluster([[0, 0, 1, 1]], [1], 30)
