"""Chapter 11 as wired: each layer against its equation, and the packed back end against the literal one."""

import numpy as np
import pytest

import neuronet
from neuronet.engine import Input, Simulator
from neuronet.errors import TooLargeError
from neuronet.layers import c_regions, q_priming
from neuronet.layers.network import visual_network
from neuronet.layers.presets import preset
from neuronet.vision.edges import Edges
from neuronet.vision.regions import box, grid_points

SMALL = {"all_units": 70, "features": 6, "tau": 3, "spread": 2, "stride": 4, "model_stride": 4, "region_reach": 2}
SMALL_BOOK = {"a_threshold": 5, "margin": 5, "low": 2, "high": 9, "am_low": 7, "am_high": 7, "am_share": 0.5, "tau": 1}
SMALL_BOOK |= {"edge_tests": 4}  # six tests leave next to nothing in crops this small


def small_run(name, width, **options):
    """Learn both projections, then search a scene and gate what it finds. Returns everything seen on the way."""
    settings = preset(name, "detector", SMALL | (SMALL_BOOK if name == "book" else {}))
    simulator, random, seen = (
        Simulator(visual_network(settings, 2, (8, 8)), seed=5, **options),
        np.random.default_rng(0),
        {},
    )
    crops, scene = random.integers(0, 256, (4, 9, 10), np.uint8), random.integers(0, 256, (9, width), np.uint8)
    classes = np.repeat(np.eye(2, dtype=bool), 35, axis=1)

    def look(step, layers):
        for layer in layers:
            seen[step, layer] = simulator.probe(layer)[...]
            if not isinstance(simulator.network[layer], Input):
                seen[step, layer, "field"] = simulator.probe(layer, "field")[...]

    simulator.show(crops)
    simulator.gate("S")
    simulator.clamp("A", classes[[0, 1, 0, 1]])
    for pre, post in (("A", "M"), ("W", "A")):
        simulator.learn(pre, post)
        seen[pre, post] = simulator.synapses(pre, post)[...]
    simulator.show(scene)
    simulator.clamp("A", np.zeros(70))
    look("ungated", ["W"])
    simulator.clamp("A", classes[0])
    look("cued", simulator.network.graph)
    simulator.gate("S", simulator.active("S")[[0, -1]])
    simulator.step()
    simulator.release("A")
    look("gated", ["U", "W", "A"])
    return seen


@pytest.mark.parametrize(("name", "width"), [("tuned", 63), ("book", 64), ("tuned", 65)])
def test_packed_equals_literal_in_every_layer_and_synapse(name, width, monkeypatch):
    monkeypatch.setattr("neuronet.engine.packed.maps._WORTH_THREADS", 0)
    literal = small_run(name, width, backend="literal")
    for layer in "ECFMQSUW":
        assert 0 < literal["cued", layer].mean() < 1, f"{layer} shows nothing"
    assert all(len(np.unique(literal[key])) > 2 for key in (("A", "M"), ("W", "A"), ("gated", "A", "field")))
    for threads in (1, 2, 3):
        packed = small_run(name, width, threads=threads)
        for key, expected in literal.items():
            np.testing.assert_array_equal(packed[key], expected, str(key))


def test_sampled_units_of_the_full_size_network_equal_the_literal_ones(detector, scene):
    answers = []
    for backend in ("packed", "literal"):
        simulator = detector.simulator(backend=backend)
        simulator.clamp("A", detector.cue("beta"))
        simulator.show(scene.image)
        x, y = (scene.boxes[2, :2] + 16).astype(int)
        found = [simulator.active("M"), simulator.probe("S", "field")[0, y, x]]
        simulator.gate("S", [(0, y, x)])
        answers.append([*found, simulator.probe("U", "field")[0, 7, 5:9, ::7, y, x - 1 : x + 1]])
    assert answers[0][1] > 20
    for packed, literal in zip(*answers, strict=True):
        np.testing.assert_array_equal(packed, literal)


def anywhere_in(maps, region):
    """max over y in x + region, with nothing outside the image."""
    padded = np.pad(maps, [(0, 0)] * (maps.ndim - 2) + [(40, 40)] * 2)
    rows, columns = maps.shape[-2:]
    return np.any([padded[..., 40 + r :, 40 + c :][..., :rows, :columns] for r, c in region], axis=0)


def test_each_layer_follows_its_equation(detector, scene):
    s, simulator = detector.settings, detector.cued("oplus")
    simulator.show(scene.image)
    e = Edges(s.edge_tests, s.edge_contrast)(scene.image)
    c = np.stack([anywhere_in(e, region) for region in c_regions.regions(s)], axis=1)
    f = np.concatenate([(e[:, None, None] & c).reshape(256, *e.shape[1:]), e])
    model = detector.object_model("oplus")
    regions = q_priming.spreads(s, model[:, :2])
    count = sum(anywhere_in(f[alpha], region).astype(int) for alpha, region in zip(model[:, 2], regions, strict=True))
    for probe, expected in (
        (simulator.probe("C"), c),
        (simulator.probe("F"), f),
        (simulator.probe("S", "field"), count),
    ):
        np.testing.assert_array_equal(probe[0], expected)

    places = [(0, 50, 70), (0, 0, 159), (0, 119, 3)]
    simulator.gate("S", places)
    spread = anywhere_in(np.pad(f, [(0, 0), (20, 20), (20, 20)]), box(s.spread))
    for trial, (_, *y) in enumerate(places):
        rows, columns = np.moveaxis(grid_points((32, 32), s.stride) + y + 20, -1, 0)
        window = np.moveaxis(spread[:, rows, columns], 0, -1)
        np.testing.assert_array_equal(simulator.probe("W")[trial], window)
        np.testing.assert_array_equal(simulator.probe("U")[trial, ..., y[0], y[1]], window)
    assert simulator.probe("W")[0].any()
    assert {tuple(unit) for unit in simulator.active("U")[:, [0, 4, 5]].tolist() if unit[0] == 0} == {(0, 50, 70)}


def test_with_nothing_selected_w_is_the_union_of_all_u(detector):
    image = np.zeros((100, 100), np.uint8)
    image[34:66, 34:66] = neuronet.make_symbols(1, ["7"]).images[0]
    simulator = detector.simulator()
    simulator.show(image)
    assert not len(simulator.active("S"))
    somewhere = simulator.probe("F")[0].any(axis=(1, 2))
    assert 0 < somewhere.mean() < 1
    np.testing.assert_array_equal(simulator.probe("W")[0], np.broadcast_to(somewhere, (16, 16, 264)))


def test_what_lies_at_the_centre_does_not_prime_q(detector, fresh):
    simulator = detector.simulator()
    simulator.show(fresh.images[0])
    assert not simulator.probe("M")[...].any()


def test_a_whole_family_is_refused_with_its_size_but_a_slice_is_not():
    simulator = Simulator(visual_network(preset("book"), 10))
    simulator.show(np.zeros((2400, 3200), np.uint8))
    simulator.clamp("M", np.zeros((32, 32, 256), bool))
    for name in "QU":
        with pytest.raises(TooLargeError, match=r"2,013,265,920,000 units .* GB"):
            simulator.probe(name)[...]
    assert simulator.probe("Q")[0, 3, 4, 5, :10, :20].shape == (10, 20)
