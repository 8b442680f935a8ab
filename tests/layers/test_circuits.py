"""The dynamics of chapter 11 against the short cuts that `detect` and `classify` take, and damaged models."""

import pickle

import numpy as np
import pytest

import neuronet
from neuronet.engine import Phase, Recording, play
from neuronet.errors import SettingError


def test_the_pool_of_m_settles_to_the_object_model(detector):
    simulator = detector.dynamic(m_pool=True)
    simulator.clamp("A", detector.cue("beta"))
    assert len(simulator.active("M")) == 1
    assert simulator.settle("M") == detector.settings.features
    np.testing.assert_array_equal(simulator.active("M"), detector.cued("beta").active("M"))


def test_lateral_inhibition_in_s_settles_to_the_places_that_detect_gates(detector, scene):
    simulator = detector.dynamic(competition="peaks")
    simulator.clamp("A", detector.cue("7"))
    simulator.show(scene.image)
    simulator.settle("S")
    places, _ = detector.search(scene.image, ["7"])
    assert len(places) > 1
    np.testing.assert_array_equal(simulator.active("S"), places)


def test_fixations_take_the_highest_count_that_is_left_and_see_what_gating_shows(detector, scene):
    (path,) = detector.fixations(scene.image, "beta", 5, tau=10)
    cued = detector.cued("beta")
    cued.show(scene.image)
    counts = cued.probe("S", "field")[0]
    for x, y in path.points:
        assert counts[y, x] == counts.max()
        counts[max(y - 16, 0) : y + 17, max(x - 16, 0) : x + 17] = 0
    cued.gate("S", np.insert(path.points[:, ::-1], 0, 0, axis=1))
    cued.step()
    cued.release("A")
    gated = detector.named(detector.vote(cued))
    assert len(path) == 5 and path.labels[0] == "beta"
    np.testing.assert_equal((path.labels, path.scores), (gated.labels, gated.scores))


def test_without_a_cue_each_object_is_visited_and_a_blank_gives_no_fixation(detector, fresh):
    scene = neuronet.make_scene(fresh.images[:60:20], fresh.labels[:60:20], seed=1)
    path, nothing = detector.fixations([scene.image, np.zeros((20, 30), np.uint8)], count=3)
    centres = scene.boxes[:, :2] + scene.boxes[:, 2:] / 2
    assert abs(path.points[:, None] - centres).max(axis=2).min(axis=0).max() < 8 and not len(nothing)


def test_motion_selects_the_object_that_moved_and_a_still_scene_nothing(detector, fresh):
    frames = np.zeros((2, 48, 110), np.uint8)
    frames[:, 8:40, 4:36] = fresh.images[0]
    frames[0, 5:37, 60:92] = frames[1, 8:40, 66:98] = fresh.images[40]
    simulator, seen = detector.dynamic(select_by="motion"), []
    for frame in frames[[0, 1, 1]]:
        simulator.show(frame)
        seen.append((simulator.active("S"), detector.named(detector.vote(simulator)).labels[0]))
        simulator.step()
    assert abs(seen[1][0] - (0, 24, 82)).max() <= 3 and seen[2][1] == fresh.labels[40] and not len(seen[2][0])


@pytest.mark.parametrize("update", ["together", "single"])
def test_the_attractor_settles_to_the_winner_of_a_noisy_vote_and_holds_it(detector, fresh, update):
    voter = detector.noisy("A", 0.12).simulator()
    voter.show(fresh.images[::4])
    voter.gate("S")
    voter.step()
    votes, memory = voter.probe("A")[...], detector.dynamic(attractor=24, a_update=update)
    counts = detector.vote(voter).units
    majority = 2 * counts.max(axis=1) > counts.sum(axis=1)
    memory.clamp("A", votes)
    memory.step()
    memory.release("A")
    memory.settle("A")
    clean = detector.patterns(counts.argmax(axis=1))
    assert majority.mean() > 0.6 and (votes != clean).any(axis=1).mean() > 0.9
    np.testing.assert_array_equal(memory.probe("A")[...][majority], clean[majority])


def test_the_whole_loop_with_its_circuits_is_the_same_on_both_back_ends(symbols):
    small = {"grid": 8, "stride": 4, "model_stride": 4, "spread": 2, "features": 3, "tau": 1, "edge_tests": 3}
    model = neuronet.train_detector(symbols.images[:64:4], symbols.labels[:64:4], units=3, passes=2, rounds=0, **small)
    circuits = {"competition": "winner", "dwell": 2, "radius": 2, "latency": 1, "attractor": 300, "a_update": "random"}
    first, recordings = model.dynamic(m_pool=True, **circuits), []
    image = np.ascontiguousarray(symbols.images[0][::3, ::3])
    for backend in ("packed", "literal"):
        recordings.append(Recording("A", "M", "S", "S visited", "W"))
        script = [Phase("cue", 3, clamp={"A": model.cue(model.labels[0])}), Phase("look", 4, image)]
        play(first.fork(backend=backend), script, recordings[-1])
    for name in recordings[0].names:
        assert recordings[0][name].any()
        np.testing.assert_array_equal(*(each[name] for each in recordings))


def test_a_lesioned_twin_answers_with_its_lesion_and_cannot_pass_for_the_model(detector, fresh, scene, tmp_path):
    def rate(model):
        return model.classify(fresh.images).accuracy(fresh.labels)

    assert rate(detector.lesioned("A")) == rate(detector.lesioned("W", "A")) == 0.2
    assert 0.2 < rate(detector.noisy("W", 0.4)) < rate(detector.lesioned("W", share=0.3))
    blind = detector.lesioned("M", "Q")
    assert not blind.detect(scene.image)
    assert detector.detect(scene.image) and rate(detector) > 0.95
    for keep in (lambda: blind.save(tmp_path / "blind.model"), lambda: pickle.dumps(blind)):
        with pytest.raises(SettingError, match="cannot hold lesions"):
            keep()


def test_responses_are_what_classify_sees_and_keep_their_labels(detector, fresh, tmp_path):
    images, labels = fresh.images[::20], ["=1+1", "b", "c,d", "é", "e"]
    found = neuronet.responses(detector, images, "A", labels)
    np.testing.assert_array_equal(found.activity[:, detector.subsets].sum(2), detector.votes_at_centre(images).units)
    part = neuronet.responses(detector, images, "E", labels, units=np.s_[2, 10:12, [3, 15]])
    assert part.units.tolist() == [[2, 10, 3], [2, 10, 15], [2, 11, 3], [2, 11, 15]]
    part.save(tmp_path / "e.csv")
    header, first, *_ = (tmp_path / "e.csv").read_text().splitlines()
    assert header.startswith("stimulus,label,E[2 10 3],E[2 10 15]") and first.split(",")[1] == "'=1+1"
    found.save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as saved:
        assert saved["labels"].tolist() == labels and (saved["activity"] == found.activity).all()


def test_the_array_of_one_image_is_one_stimulus(detector, fresh):
    image = fresh.images[0]
    expected = neuronet.responses(detector, [image], "A").activity
    for form in (image, np.dstack([image] * 3)):
        np.testing.assert_array_equal(neuronet.responses(detector, form, "A").activity, expected, strict=True)


def test_a_misspelt_circuit_is_refused(detector):
    with pytest.raises(SettingError, match="attractor"):
        detector.dynamic(atractor=3)
