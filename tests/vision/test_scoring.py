import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from neuronet.errors import DataError, SettingError
from neuronet.vision.detections import Detection
from neuronet.vision.scoring import Scores, Truth, match, score

BOX = [80, 90, 40, 20]  # centre (100, 100), mean side 30
FACE = [[96, 96], [104, 96], [100, 108]]  # centroid (100, 100); e = (8 + 12) / 2


def at(x=100, y=100, side=30, label="7", score=0):
    return Detection(label, score, x - side / 2, y - side / 2, side, side, ((0, 0), (1, 0), (0, 1)))


def face(x=100, y=100, e=10):
    """Its box is far away, since only anchors count."""
    return Detection("face", 0, 0, 0, 1, 1, ((x - e / 2, y - e / 3), (x + e / 2, y - e / 3), (x, y + 2 * e / 3)))


@pytest.mark.parametrize(
    ("found", "hit"),
    [
        (at(x=110), True),
        (at(x=110.1), False),
        (at(y=95), True),
        (at(y=94.9), False),
        (at(x=108, y=104), False),
        (at(side=50), True),
        (at(side=51), False),
        (at(side=18), True),
        (at(side=17), False),
        (at(label="1"), False),
    ],
)
def test_a_hit_on_a_box_needs_place_size_and_label(found, hit):
    assert match([found], [7], [BOX]).tolist() == [hit]


@pytest.mark.parametrize(
    ("found", "hit"),
    [
        (face(x=105.9), True),
        (face(y=94.1), True),
        (face(y=93.9), False),
        (face(x=104.3, y=104.3), False),
        (face(e=16.6), True),
        (face(e=16.68), False),
        (face(e=6.01), True),
        (face(e=5.99), False),
    ],
)
def test_a_hit_on_anchors_needs_place_and_size(found, hit):
    assert match([found], None, [FACE]).tolist() == [hit]


NEAR = st.integers(90, 110)


@given(
    st.lists(st.builds(at, NEAR, NEAR, st.integers(15, 50), st.sampled_from("ab"), st.integers(0, 3)), max_size=12),
    st.lists(st.tuples(NEAR, NEAR, st.sampled_from([32, 64]), st.sampled_from([16, 32]), st.sampled_from("ab"))),
)
def test_matching_is_the_plain_rule_in_any_order(found, objects):
    free, expected = list(objects), []
    for each in sorted(found, key=lambda each: (-each.score, each.x, each.y, each.width)):
        cx, cy = each.x + each.width / 2, each.y + each.height / 2
        fitting = [
            (x, y, w, h, label)
            for x, y, w, h, label in free
            if label == each.label
            and (4 * (cx - x) / w) ** 2 + (4 * (cy - y) / h) ** 2 <= 1
            and 1 / 1.67 <= 2 * each.width / (w + h) <= 1.67
        ]
        if fitting:
            free.remove(min(fitting, key=lambda true: (cx - true[0]) ** 2 + (cy - true[1]) ** 2))
            expected.append(each)
    labels, boxes = [each[4] for each in objects], [(x - w / 2, y - h / 2, w, h) for x, y, w, h, _ in objects]
    for listed in (found, found[::-1]):
        hits = [each for each, hit in zip(listed, match(listed, labels, boxes), strict=True) if hit]
        assert sorted(hits, key=repr) == sorted(expected, key=repr)


def test_each_object_goes_to_its_best_detection():
    assert match([at(score=1), at(x=103, score=2)], ["7"], [BOX]).tolist() == [False, True]


def test_a_detection_claims_the_nearest_object():
    assert match([at(x=106, score=2), at(x=96, score=1)], ["7", "7"], [BOX, [88, 90, 40, 20]]).all()


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1), st.integers(0, 4), st.integers(0, 6))
def test_every_figure_is_that_of_some_threshold(ranked, missed, allowed):
    values, hits = zip(*ranked, strict=True)
    objects = max(sum(hits) + missed, 1)
    scores = Scores(values, hits, objects)
    points = [
        (sum(v >= least and hit for v, hit in ranked), sum(v >= least and not hit for v, hit in ranked))
        for least in sorted(set(values), reverse=True)
    ]
    assert list(zip(scores.found, scores.false, strict=True)) == points
    assert [scores.at(least)[:2] for least in scores.thresholds] == points
    points.append((0, 0))
    assert scores.recall_at(allowed) == max(found for found, false in points if false <= allowed) / objects
    assert scores.equal_error_recall == max(found for found, false in points if found + false <= objects) / objects
    expected = average_precision_score(hits, values) * sum(hits) / objects if any(hits) else 0
    assert scores.average_precision == pytest.approx(expected)


def test_a_tie_is_not_split_in_the_detector_s_favour():
    scores = score([[at(score=2)], [at(score=1), at(x=0, score=1)]], [Truth([BOX])] * 2)
    assert (scores.recall_at(0), scores.recall_at(1), scores.equal_error_recall) == (0.5, 1, 0.5)
    assert scores.at(1) == (2, 1, 1, 2 / 3)


def test_either_side_may_be_empty():
    nothing_found, nothing_there = score([[]], [Truth([BOX])]), score([[at()]], [Truth()])
    assert (nothing_found.recall_at(5), nothing_found.average_precision) == (0, 0)
    assert math.isnan(nothing_found.at(0).precision)
    assert nothing_there.at(0).false == 1 and math.isnan(nothing_there.average_precision)


def test_a_detector_without_a_name_for_its_class_may_claim_any():
    truth = Truth([BOX, [0, 0, 9, 9]], ["car", "bus"])
    assert score([[at(label="object")]], [truth]).at(0)[:3] == (1, 0, 0.5)


def test_one_class_may_have_another_name_only_if_the_detector_s_classes_are_known():
    found, truths = [[at(label="face")]], [Truth([BOX], ["head"])]
    assert score(found, truths).at(0).found == 0
    with pytest.warns(UserWarning, match="'face' is scored against the truth's 'head'"):
        assert score(found, truths, ["face"]).at(0).found == 1
    with pytest.raises(DataError, match="none of the classes 'face', 'hand', only 'head'"):
        score(found, truths, ["face", "hand"])


def test_classes_that_were_not_searched_for_are_no_misses():
    truth = Truth([BOX, [0, 0, 9, 9], [20, 0, 9, 9]], ["7", "1", "cat"])
    with pytest.warns(UserWarning, match="left out: 'cat'"):
        assert score([[at()]], [truth], ["7", "1"]).at(0).recall == 0.5


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda: match([], ["7", "1"], [BOX]), "2 labels for 1 boxes"),
        (lambda: Truth(BOX), "boxes .* or anchors"),
        (lambda: Truth([[0, 0, 0, 5]]), "size above 0"),
        (lambda: Truth([[np.nan, 0, 5, 5]]), "finite"),
        (lambda: score([[], []], [Truth()]), "detections for 2 images, but truth for 1"),
        (lambda: score([[at(score=np.nan)]], [Truth()]), "score nan"),
        (lambda: score([], []).at(np.nan), "threshold"),
        (lambda: score([], []).recall_at(-1), "false detections"),
    ],
)
def test_bad_input(wrong, message):
    with pytest.raises((DataError, SettingError), match=message):
        wrong()
