"""Which synapses end up enabled: equations 11.5, 11.7 and 11.9 against the simulation.

Each equation gives a synapse a ratio, and says that it is enabled when that is above 1. In the simulation, it is
enabled when it has more than half of the greatest efficacy.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from neuronet.data.datasets import Dataset
from neuronet.experiments import common
from neuronet.experiments.catalogue import Report
from neuronet.layers.model import Model
from neuronet.view.style import BLUE, GREY, VERMILION, figure

QUICK = common.QUICK | {"passes": None, "network": "passes=12"}  # so few examples must be shown often to settle
AXES = {
    "11.5": ("A -> M", "$p / (1 - p)$, over $\\sigma$"),
    "11.7": ("W -> A, plain", "$\\rho$, over $\\sigma$"),
    "11.9": (
        "W -> A, field-dependent, binary",
        "$\\theta (1 + k_p)$, over the field of all synapses of higher $\\rho$",
    ),
}
_SAMPLED = 4  # units of each class whose synapses are read
_FREQUENT = 0.1  # the equations are limits of long training, which a feature with a lower p is far from
_OCTAVES = 6  # plotted on each side of 1

# For one unit of A: the ratio of each of its synapses, whether that is enabled, and the p of its feature.
Synapses = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Settings(common.Settings):
    units: int | None = 32
    passes: int | None = 2  # the plain rule changes every unit at every presentation, which is slow


def _over(above: np.ndarray | float, below: np.ndarray) -> np.ndarray:
    return above / np.maximum(below, 1e-12)


def _sampled(model: Model, pre: str, post: str, greatest: float) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For some units of A: the class, the units of W or M that it is joined to, and which synapses are enabled."""
    state, efficacy = (model.simulator().synapses(pre, post, what) for what in ("state", "efficacy"))
    for c, subset in enumerate(model.subsets):
        for unit in subset[:_SAMPLED]:
            key = (unit, ...) if post == "A" else (..., unit)
            joined = np.flatnonzero(state[key] >= 0)
            yield c, joined, efficacy[key].ravel()[joined] > greatest / 2


def equation_5(model: Model, train: Dataset) -> Iterator[Synapses]:
    p, network = common.model_statistics(model, train), model.settings
    for c, joined, enabled in _sampled(model, "A", "M", 1):
        own = p[c, joined]
        yield _over(network.am_potentiation * own, network.am_depression * (1 - own)), enabled, own


def equation_7(model: Model, rho: np.ndarray, p: np.ndarray) -> Iterator[Synapses]:
    network = model.settings
    for c, joined, enabled in _sampled(model, "W", "A", network.wa_efficacy - network.inhibition):
        yield _over(network.potentiation * rho[c, joined], np.array(network.depression)), enabled, p[c, joined]


def equation_9(model: Model, rho: np.ndarray, p: np.ndarray) -> Iterator[Synapses]:
    """Down the list sorted by rho, synapses are taken until the expected field reaches theta (1 + k_p)."""
    network = model.settings
    for c, joined, enabled in _sampled(model, "W", "A", network.wa_efficacy):
        order = np.lexsort((-p[c, joined], -rho[c, joined]))
        own = p[c, joined[order]]
        before = network.wa_efficacy * (own.cumsum() - own)
        yield _over(network.a_threshold + network.margin, before) * (own > 0), enabled[order], own


def agreement(units: list[Synapses]) -> dict[str, float]:
    ratio, enabled, _ = (np.concatenate(each) for each in zip(*units, strict=True))
    predicted = ratio > 1
    both, either = np.sum(predicted & enabled), np.sum(predicted | enabled)
    # Chance: each unit has as many predicted synapses, but drawn at random from those whose feature its class shows.
    lucky = sum(np.sum(ratios > 1) * on[p > 0].mean() for ratios, on, p in units if p.any())
    return {
        "predicted": predicted.sum() / len(units),
        "enabled": enabled.sum() / len(units),
        "precision": both / (predicted.sum() or np.nan),
        "recall": both / (enabled.sum() or np.nan),
        "jaccard": both / (either or np.nan),
        "chance-jaccard": lucky / (both + either - lucky or np.nan),
    }


def curve(units: list[Synapses]) -> tuple[np.ndarray, np.ndarray]:
    """The share of enabled synapses in each quarter octave of the ratio. The two ends take in all beyond them."""
    ratio, enabled, _ = (np.concatenate(each) for each in zip(*units, strict=True))
    bins = (4 * (np.log2(ratio[ratio > 0]) + _OCTAVES)).clip(0, 8 * _OCTAVES - 1).astype(int)
    used, sizes = np.unique(bins, return_counts=True)
    return 2 ** ((used + 0.5) / 4 - _OCTAVES), np.bincount(bins, enabled[ratio > 0])[used] / sizes


def compare(name: str, units: list[Synapses], report: Report, ax: Axes) -> None:
    frequent = [(ratio[p >= _FREQUENT], on[p >= _FREQUENT], p[p >= _FREQUENT]) for ratio, on, p in units]
    ax.plot([2**-_OCTAVES, 1, 1, 2**_OCTAVES], [0, 0, 1, 1], color=VERMILION, label="theory")
    for suffix, some, colour, label in (("", units, GREY, "all"), ("-frequent", frequent, BLUE, f"p ≥ {_FREQUENT}")):
        measures = agreement(some)
        for measure, value in measures.items():
            report.figure(f"{name}{suffix}-{measure}", value)
        label += f": Jaccard {measures['jaccard']:.2f}, by chance {measures['chance-jaccard']:.2f}"
        ax.plot(*curve(some), "o", ms=4, color=colour, label=label)
    ax.set(xscale="log", ylabel="share of synapses enabled", ylim=(-0.03, 1.35), yticks=np.linspace(0, 1, 6))
    ax.legend(loc="upper left", fontsize=9)


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split()
    for preset in settings.presets:
        # The equations ignore units that lie in the subsets of two classes.
        learned = partial(settings.classifier, preset, train, overlap=0, networks=1)
        ramp = learned(rule="field", transfer="ramp")
        network, middle = ramp.settings, (ramp.settings.low + ramp.settings.high) // 2
        binary = learned(rule="field", transfer="ramp", low=middle, high=middle)
        p, q, prior = common.window_statistics(ramp, train)
        rho = _over(p * prior, q * (1 - prior))  # equation 11.6

        # The synapses, or why the equation does not describe this network.
        results: dict[str, Iterator[Synapses] | str] = {
            "11.5": "background images also\ndepress these synapses"
            if settings.untrained(preset, "detector", train).settings.contrast_models
            else equation_5(settings.object_models(preset, train), train),
            "11.7": equation_7(learned(rule="plain"), rho, p),
            "11.9": "depression is gated, or\ninhibition adds to the field"
            if network.inhibition or network.depression_margin is not None
            else equation_9(binary, rho, p),
        }
        plot = figure(16, 4.8)
        plot.suptitle(f"{preset}: theory against simulation")
        *axes, last = plot.subplots(1, 4, width_ratios=[2, 2, 2, 1])
        for ax, (equation, result) in zip(axes, results.items(), strict=True):
            ax.set(title=f"equation {equation}: {AXES[equation][0]}", xlabel=AXES[equation][1])
            if isinstance(result, str):
                ax.text(0.5, 0.5, f"Does not apply:\n{result}", ha="center", va="center")
                ax.set_axis_off()
            else:
                compare(f"{preset}-{equation}", list(result), report, ax)

        for name, model, colour in (("ramp", ramp, BLUE), ("binary", binary, GREY)):
            rate = model.classify(test.images).accuracy(common.labels_of(test))
            report.figure(f"{preset}-{name}-rate", rate)
            last.bar_label(last.bar(name, rate, color=colour), fmt="{:.1%}")
        last.set(xlabel="efficacies", ylabel="classification rate", ylim=(0, 1.05))
        report.plot(f"{preset}-theory", plot)
