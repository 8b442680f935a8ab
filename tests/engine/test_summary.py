"""The summary counts the literal back end's synapses and names the kernels that run; GraphML reads back."""

import json
import runpy
from math import prod
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from neuronet.engine import Converge, Input, Maps, Module, Network, OneToOne, Regions, Simulator
from neuronet.engine.literal import efficacies
from neuronet.engine.packed import conjunctions, family
from neuronet.errors import DataError, SettingError
from neuronet.layers.network import visual_network
from neuronet.layers.presets import preset
from neuronet.vision.regions import box

RANDOM = runpy.run_path(str(Path(__file__).with_name("test_equality.py")))


@pytest.mark.parametrize("seed", range(25))
def test_counts_are_those_of_the_literal_matrices(seed):
    simulator = Simulator(RANDOM["random_network"](np.random.default_rng(seed)), backend="literal")
    simulator.show(np.zeros((5, 8), np.uint8))
    simulator.step()
    summary = simulator.summary()
    for name, row in summary.layers.items():
        node = simulator._node(name)
        assert row.units == prod(simulator.probe(name).shape)
        fixed = [efficacies(node, feed, 0, np.arange(row.units)).nnz for feed in node.feeds if not feed.link.random]
        listed = [each for each in summary.projections if each.post == name and "Random" not in each.wiring]
        assert [each.synapses for each in listed] == fixed


@pytest.mark.parametrize(
    ("threshold", "kernel"), [(-1, "always on"), (0, "OR"), (1, "count"), (8, "AND"), (9, "never on")]
)
def test_the_threshold_chooses_the_kernel(threshold, kernel):
    network = Network()
    network.add("bright", Input(lambda image: image > 127))
    network.add("near", Maps(threshold=threshold))
    network.connect("bright", "near", Regions([0], [box(3)]))
    assert network.summary().layers["near"].kernel == kernel


@pytest.mark.parametrize(("w_threshold", "most_maps"), [(0, 512), (0, 0), (1, 512)])
def test_the_kernel_named_for_w_is_the_one_that_runs(w_threshold, most_maps, monkeypatch):
    ran = set()
    for module, name in ((conjunctions, "tables"), (family, "counts")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, real=real, name=name: ran.add(name) or real(*given))
    monkeypatch.setattr(conjunctions, "MOST_MAPS", most_maps)
    simulator = Simulator(visual_network(preset(), 2, (8, 8)).with_threshold("W", w_threshold))
    simulator.show(np.random.default_rng(0).integers(0, 256, (20, 20), np.uint8))
    simulator.gate("S")
    simulator.active("W")
    seen, layers = set(ran), simulator.summary().layers
    assert ("tables" in seen) == ("tables" in layers["W"].kernel)
    assert ("counts" in seen) == (layers["W"].kernel == "count") == ("only if probed" not in layers["U"].kernel)


def test_the_books_network_is_summarized_without_making_its_synapses():
    simulator = Simulator(visual_network(preset("book"), 10))
    layers = simulator.summary().layers
    assert [layers[name].kernel for name in "CFQ"] == ["OR", "AND", "OR, primed maps only"]
    assert (layers["M"].units, layers["Q"].units) == (262_144, 262_144 * 240 * 320)
    assert all(each._tiles is None for each in simulator.store.values())


@pytest.mark.parametrize("size", [7, (0, 5), (3.5, 4), (1, 2, 3)])
def test_a_bad_size_is_refused(size):
    with pytest.raises(SettingError, match="image"):
        Network().summary(size)


def test_networkx_reads_the_graphml_back(tmp_path):
    network = visual_network(preset(), 3)
    network.add("<b>&", Module(2, threshold=[0.5, 2]))
    for efficacy in (1, -0.5):
        network.connect("pool", "bottom-up", (OneToOne if efficacy > 0 else Converge)(), efficacy, delayed=True)
    network.write_graphml(tmp_path / "network.graphml")
    graph = nx.read_graphml(tmp_path / "network.graphml")
    assert list(graph) == list(network.graph) and sorted(graph.edges()) == sorted(network.graph.edges())
    assert json.loads(graph.nodes["<b>&"]["thresholds"]) == [0.5, 2]
    assert (graph.nodes["S"]["kind"], graph.nodes["S"]["threshold"]) == ("maps", network["S"].threshold)
    assert [each["efficacy"] for each in graph["pool"]["bottom-up"].values()] == [1, -0.5]
    (learning,) = graph["W"]["A"].values()
    assert learning["delayed"] is True and learning["rule"].startswith("FieldDependent")
    with pytest.raises(DataError, match=r"cannot write .*missing"):
        network.write_graphml(tmp_path / "missing" / "network.graphml")
