"""`why` agrees with the probes, on random networks and on chapter 11, and leads back to the pixels."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neuronet
from neuronet.engine import (
    Converge,
    Hebbian,
    Input,
    Maps,
    Module,
    Network,
    OneToOne,
    Ramp,
    Random,
    Simulator,
    Strongest,
)
from neuronet.errors import SettingError

RANDOM = runpy.run_path(str(Path(__file__).with_name("test_equality.py")))


def check(answer, steps, rng, depth):
    """Hold an answer, and some of those behind it, to the probes of `steps`, the latest first."""
    simulator = steps[answer.steps_back]
    assert answer.output == simulator.probe(answer.layer)[answer.index]
    if answer.field is not None:
        assert answer.field == simulator.probe(answer.layer, "field")[answer.index]
        assert sum(each.efficacy for each in answer.afferents) == pytest.approx(answer.field)
    if answer.decided_by == "threshold":
        assert answer.output == (answer.field > answer.threshold)
    for k in rng.permutation(len(answer.afferents))[: 2 if depth else 0]:
        behind = answer.afferents[k].why()
        assert behind.output
        check(behind, steps, rng, depth - 1)


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from(["packed", "literal"]))
def test_efficacies_sum_to_the_probed_field_in_random_networks(seed, backend):
    rng = np.random.default_rng(seed)
    network, images = RANDOM["random_network"](rng), RANDOM["random_images"](rng)
    simulator = Simulator(network, backend=backend)
    simulator.show(images)
    if gates := [name for name in network.graph if network[name].retinotopic and network[name].size == 1]:
        sources = rng.integers(len(images), size=4)
        simulator.gate(gates[0], [(k, *rng.integers(images[k].shape)) for k in sources])
    steps = [simulator.fork(), simulator]
    simulator.step()
    for name in network.graph:
        trial = int(rng.integers(len(simulator)))
        index = (trial, *rng.integers(simulator.probe(name)[trial].shape))
        check(simulator.why(name, index), steps[::-1], rng, 2)


@pytest.fixture(scope="module", params=["pairs", "faces"])
def search(request):
    """The two steps of a search in the second of two images, the latest first; and the images."""
    if request.param == "faces":
        model, image = neuronet.load("faces"), np.random.default_rng(0).integers(0, 256, (240, 320), np.uint8)
        cued = model.cued(model.labels[0])
        cued.set_threshold("S", 1)
        cued.clamp("A", model.cue(model.labels[0]))
    else:
        symbols = neuronet.make_symbols(12, ["2", "beta"])
        image = np.pad(symbols.images[0], ((100, 108), (140, 148)), mode="edge")
        cued = neuronet.train_detector(symbols, passes=2, rounds=0, units=4).cued(symbols.labels[0])
    images = [np.zeros((50, 60), np.uint8), image]
    cued.show(images)
    places = cued.active("S")[[np.argmax(cued.active_fields("S"))] * 3]
    first = cued.fork()
    first.gate("S", places)
    second = first.fork()
    second.step()
    second.release("A")
    return cued, [second, first], places[0], images


def test_a_detection_leads_back_to_its_edges_and_to_the_cue(search):
    cued, _, place, _ = search
    answer = cued.why("S", place)
    assert answer.output and answer.field == len(answer.afferents) > answer.threshold
    check(answer, [cued], np.random.default_rng(0), 3)
    assert [each.layer for each in answer.trace()] in (list("SQFE"), ["S", "Q", "Fz", "Cz", "E"])
    model = cued.why("M", cued.active("M")[0])
    assert {each.why().decided_by for each in model.afferents} == {"clamp"}


def test_a_vote_leads_back_through_the_gated_window_to_the_pixels_of_its_image(search):
    _, steps, _, images = search
    answer = steps[0].why("A", (2, np.argmax(steps[0].probe("A", "field")[2])))
    check(answer, steps, np.random.default_rng(0), 3)
    chain = answer.trace()
    assert [(each.layer, each.steps_back) for each in chain] == [("A", 0), *((name, 1) for name in "WUFE")]
    row, column = chain[-1].index[-2:]
    assert (chain[-1].image, chain[-1].corner) == (1, (row - 2, column - 2))
    np.testing.assert_array_equal(chain[-1].pixels, images[1][row - 2 : row + 3, column - 2 : column + 3])


@pytest.fixture
def small():
    network = Network()
    network.add("<b>", Module(3))
    network.add("best", Module(3, select=Strongest(1)))
    network.add("$x_1$", Module(threshold=0.25))
    network.connect("<b>", "best", OneToOne())
    network.connect("best", "$x_1$", Converge(), 0.1, delayed=True)
    network.add("taught", Module())
    network.connect("<b>", "taught", Random(), rule=Hebbian(transfer=Ramp(0, 0), top=1))
    network.connect("taught", "$x_1$", OneToOne(), delayed=True)
    network.add("bright", Input(lambda image: image > 0))
    network.add("copy", Maps())
    network.connect("bright", "copy", OneToOne())
    simulator = Simulator(network)
    simulator.clamp("<b>", [1, 1, 0])
    return simulator


def test_clamps_and_selections_are_named(small):
    answers = [small.why("best", (0, k)) for k in range(3)]
    assert [each.decided_by for each in answers] == ["selection", "selection", "threshold"]
    assert sorted("drops" in each.verdict for each in answers[:2]) == [False, True]
    small.clamp("best", [0, 0, 0])
    clamped = small.why("best", (0, -3))
    assert (clamped.decided_by, clamped.output, clamped.field, clamped.index) == ("clamp", False, 1, (0, 0))


def test_a_delayed_projection_reads_the_step_before(small):
    assert small.why("$x_1$", 0).afferents == ()
    small.step()
    small.clamp("<b>", [0, 0, 0])
    answer = small.why("$x_1$", 0)
    assert answer.verdict == "$x_1$[0] is off: its field 0.1 is not above the threshold 0.25"
    assert answer.afferents[0].why().field == 1 and answer.trace() == []


def test_learning_leaves_no_wrong_answer(small):
    small.clamp("taught", True)
    small.learn("<b>", "taught")
    small.release("taught")
    small.step()
    old = small.why("$x_1$", 0).afferents[-1]
    small.clamp("taught", False)
    small.learn("<b>", "taught")
    with pytest.raises(SettingError, match="have learned since"):
        old.why()
    kept = small.why("$x_1$", 0).afferents[-1].why()
    assert (kept.layer, kept.output, kept.decided_by, kept.field) == ("taught", True, "history", None)


def test_pixels_stop_at_the_border(small):
    image = np.arange(1, 21, dtype=np.uint8).reshape(4, 5)
    small.show(image)
    answer = small.why("copy", (0, 0, 4)).trace()[-1]
    assert answer.corner == (0, 2) and answer.pixels.tolist() == image[:3, 2:].tolist()
    assert str(answer).splitlines()[-1].split() == ["2", "13", "14", "15"]


def test_names_stay_text(small):
    answer = small.why("best", (0, 0))
    assert "<b>" in repr(answer) and "<b>" not in answer._repr_html_() and "&lt;b&gt;" in answer._repr_html_()


@pytest.mark.parametrize(
    ("layer", "index", "message"),
    [
        ("best", 0, r"whole numbers \(trial, one of 3\)"),
        ("best", (0, 1.5), "whole numbers"),
        ("best", (0, slice(None)), "whole numbers"),
        ("best", (0, 3), r"no unit \(0, 3\)"),
        ("best", (1, 0), "no trial 1"),
        ("copy", (0, 0, 0), "until an image is shown"),
        ("worst", 0, "unknown layer"),
    ],
)
def test_bad_questions_are_refused(small, layer, index, message):
    with pytest.raises(SettingError, match=message):
        small.why(layer, index)
