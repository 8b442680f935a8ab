"""Networks and results show as tables, in which names stay text."""

from xml.etree import ElementTree

import numpy as np
import pytest

import neuronet
from neuronet.engine import Input, Module, Network, OneToOne, Random, Simulator
from neuronet.experiments.catalogue import Report
from neuronet.tabular import Table
from neuronet.vision.predictions import Predictions

NAME = "<b>$x_1$</script>&"


def shown(thing):
    """The text of the HTML, which must be well formed and hold no markup from a name."""
    root = ElementTree.fromstring(f"<body>{thing._repr_html_()}</body>")
    assert {each.tag for each in root.iter()} <= {"body", "div", "p", "strong", "table", "tr", "th", "td"}
    assert all("mathjax_ignore" in each.get("class") for each in root)
    return " ".join(root.itertext())


def test_numbers_go_right_and_control_codes_are_spelt_out():
    table = Table("title", ("name", "n"), [("a\nb", 1200), ("{c}", None), ("d", 0.5)], "note")
    assert table.text().split("\n") == ["title", "name      n", "a\\nb  1,200", "{c}", "d       0.5", "note"]


def test_networks_simulators_and_probes():
    network = Network()
    network.add(NAME, Module(3))
    network.add("out", Module(1234))
    network.add("bright", Input(lambda image: image > 0))
    network.connect(NAME, "out", Random())
    simulator = Simulator(network)
    simulator.show([np.zeros((4, 5), np.uint8), np.zeros((6, 7), np.uint8)])
    for thing in (network, simulator, simulator.synapses(NAME, "out")):
        assert all(NAME in text and "1,234" in text for text in (str(thing), shown(thing)))
    assert "4 rows and 5 columns" in str(simulator) and "3,702 synapses" in str(network)
    assert "differ in size" in shown(simulator.probe("bright"))
    network.connect("out", "out", OneToOne())
    assert "needs a delayed projection" in shown(network)


@pytest.fixture(scope="module")
def trained():
    symbols = neuronet.make_symbols(12, ["2", "beta"])
    images, labels = symbols.images, np.where(symbols.labels == "2", NAME, "beta")
    return neuronet.train_detector(images, labels, passes=3, rounds=0, units=4), images[labels == NAME]


def test_models_votes_and_comparisons(trained):
    model, images = trained
    vote = model.votes_at_centre(images[:1])
    for thing in (model, vote, model.classify(images)):
        assert NAME in str(thing) and NAME in shown(thing)
    assert f"{NAME}: {model.tau(NAME)}" in str(model) and "primed maps only" in shown(model)
    assert repr(vote).splitlines()[2].split()[:3] == ["0", NAME, str(vote.units.max())]
    comparison = neuronet.compare(model, np.pad(images[0], 8))
    assert shown(comparison).split() == repr(comparison).split()


def test_long_results_are_cut_short():
    text = repr(Predictions(np.array(["a"] * 1000), np.full(1000, 0.12345)))
    assert text.startswith("1,000 predictions") and text.endswith("0.123\nand 988 more")


def test_reports():
    report = Report("trial", {"seed": 3})
    report.figure(NAME, 0.25, 0.5)
    for text in (repr(report), shown(report)):
        assert f"{NAME} 0.25 0.5" in " ".join(text.split()) and "seed=3" in text
