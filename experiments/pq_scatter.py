"""Figure 11.6: how often each unit of W is on in a class (p) and outside it (q)."""

from dataclasses import dataclass

import numpy as np

from neuronet.experiments import common
from neuronet.experiments.catalogue import Report
from neuronet.view.style import BLUE, GREY, VERMILION, figure

QUICK = common.QUICK
_FREQUENT = 0.5  # the p of the book's worked example


@dataclass(frozen=True)
class Settings(common.Settings):
    show: str = "0 1"  # the numbers of the classes to plot


def run(settings: Settings, report: Report) -> None:
    train, _ = settings.split()
    shown = common.shown_classes(settings.show, train)
    for preset in settings.presets:
        model = settings.untrained(preset, "classifier", train)
        p, q, prior = common.window_statistics(model, train)
        # Equation 11.7 with equation 11.6 written out: c+ p P(c) > c- q (1 - P(c)).
        rise, fall = model.settings.potentiation * prior, model.settings.depression * (1 - prior)
        beyond = rise * p > fall * q

        plot = figure(5 * len(shown), 5.2)
        plot.suptitle(f"{preset}: the {p.shape[1]:,} units of W")
        for ax, c in zip(plot.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
            report.figure(f"{preset}-class-{c}-beyond", beyond[c].sum())
            report.figure(f"{preset}-class-{c}-frequent-beyond", np.sum(beyond[c] & (p[c] > _FREQUENT)))
            for units, colour, name in ((~beyond[c], GREY, "the rest"), (beyond[c], BLUE, "potentiated on average")):
                label = f"{name}: {units.sum():,}"
                ax.plot(p[c, units], q[c, units], ".", ms=1.5, mew=0, color=colour, label=label)
            end = 1 / max(rise[c, 0], fall[c, 0], 1e-9)
            ax.plot([0, fall[c, 0] * end], [0, rise[c, 0] * end], color=VERMILION, label="equation 11.7")
            ax.set_title(f"class {model.labels[c]}", parse_math=False)
            ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")
            ax.set(xlabel="p: how often on in the class", ylabel="q: how often on outside it")
            ax.legend(loc="upper left", markerscale=8)
        report.figure(f"{preset}-fewest-beyond", beyond.sum(axis=1).min())
        report.figure(f"{preset}-most-beyond", beyond.sum(axis=1).max())
        report.plot(f"{preset}-pq", plot)
