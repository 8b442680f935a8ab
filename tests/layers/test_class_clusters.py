import numpy as np
import pytest

import neuronet
from neuronet.data.model_file import read_model, write_model
from neuronet.errors import DataError

ROUND, STRAIGHT = ["0", "upper-o", "upper-c", "upper-g", "upper-q"], ["1", "l", "i", "upper-i"]


@pytest.fixture(scope="module")
def model():
    return neuronet.train_detector(
        neuronet.make_symbols(32, ROUND + STRAIGHT), clusters=2, passes=20, units=12, rounds=1
    )


@pytest.fixture(scope="module")
def crowd():
    fresh = neuronet.make_symbols(2, ROUND + STRAIGHT, seed=1)
    return neuronet.make_scene(fresh.images, fresh.labels, (240, 320))


def test_like_classes_share_a_cluster_which_clamps_all_their_subsets(model):
    assert sorted(sorted(each.labels) for each in model.clusters.values()) == [sorted(ROUND), sorted(STRAIGHT)]
    for name, cluster in model.clusters.items():
        np.testing.assert_array_equal(model.cue(name), np.any([model.cue(each) for each in cluster.labels], axis=0))


def test_a_scene_is_named_with_one_search_for_each_cluster(model, crowd, monkeypatch):
    asked, search = [], model.search
    monkeypatch.setattr(model, "search", lambda images, cues: asked.append(cues) or search(images, cues))
    rates = neuronet.score([model.detect(crowd.image)], [neuronet.Truth(crowd.boxes, crowd.labels)]).at(0)
    assert asked == [("cluster-1", "cluster-2")]
    assert rates.recall > 0.7 and rates.precision > 0.8
    assert {each.label for each in model.detect(crowd.image, target="upper-q")} == {"upper-q"}


def test_each_cluster_has_its_own_tau(model):
    assert len({model.tau(cue) for cue in (*model.cues, "0")}) > 1
    for cue in model.cues:
        assert model.cued(cue).network["S"].threshold + 1 == model.sparse_model(cue).tau == model.clusters[cue].tau


def test_few_classes_are_not_clustered(detector):
    assert detector.cues == detector.labels


def test_clusters_are_stored_and_follow_a_new_threshold_of_s(model, crowd, tmp_path):
    model.save(tmp_path / "a.model")
    loaded = neuronet.load(tmp_path / "a.model")
    assert loaded.clusters == model.clusters
    loaded.set_threshold("S", 63)
    assert {loaded.tau(cue) for cue in loaded.cues} == {64}
    header, arrays = read_model(tmp_path / "a.model")
    header["clusters"]["cluster-1"]["labels"] = ["x"]
    write_model(tmp_path / "b.model", header, arrays)
    with pytest.raises(DataError, match="cluster-1"):
        neuronet.load(tmp_path / "b.model")


def test_the_counting_detector_borrows_the_clusters_or_the_model_of_a_target(model, crowd):
    for target, names in ((None, set(model.cues)), ("upper-q", {"upper-q"})):
        result = neuronet.compare(model, crowd.image[:120, :160] if target is None else crowd.image, target=target)
        assert result.identical
        assert set() < {each.label for each in result.trials["counting"].detections[0]} <= names
