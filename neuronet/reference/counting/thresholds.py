"""The thresholds tau and tau_a, for a given miss rate (section 8.2)."""

from dataclasses import replace

import numpy as np

from neuronet.reference.counting.search import Hits, ObjectModel
from neuronet.reference.counting.views import Views
from neuronet.reference.counting.voting import candidate_centres, count_map


def highest_threshold(counts: np.ndarray, miss_rate: float, most: float) -> int:
    """The largest that at least (1 - r) T of the T counts reach, from 1 to `most`.

    If too many are 0, and so missed at any threshold, the rate applies to the rest.
    """
    for some in (counts, counts[counts > 0]):
        if len(some) and (reached := np.sort(some)[int(miss_rate * len(some) + 1e-9)]):
            return max(int(min(reached, most)), 1)
    return max(int(most), 1)


def best_near_centre(views: Views, pixels: np.ndarray, counts: np.ndarray, near: int) -> np.ndarray:
    """For each view, the highest of the counts at `pixels` of its sheet within D of the object's centre, or 0."""
    owners, offsets = views.whose(pixels)
    close, best = abs(offsets).max(axis=1) <= near, np.zeros(len(views), np.int64)
    np.maximum.at(best, owners[close], counts[close])
    return best


def true_hits(views: Views, hits: Hits, near: int) -> Hits:
    """The best hit of step II on each object that has one."""
    owners, offsets = views.whose(hits.places[:, 1:])
    close = np.flatnonzero(abs(offsets).max(axis=1) <= near)
    close = close[np.argsort(-hits.matched[close], kind="stable")]
    return hits[close[np.unique(owners[close], return_index=True)[1]]]


def with_thresholds(model: ObjectModel, views: Views) -> ObjectModel:
    """The model, whose thresholds are 1, with those of the settings, or else the highest that miss few enough views."""
    settings, sheet = model.settings, views.sheet
    tau, tau_a = settings.tau, settings.tau_a
    if tau is None:
        counts = count_map(model.sparse, sheet, cluster=settings.feature_cluster)
        centres = candidate_centres(model.sparse, counts)
        best = best_near_centre(views, centres, counts[tuple(centres.T)], settings.near)
        tau = highest_threshold(best, settings.miss_rate, settings.ceiling * len(model.sparse.features))
    model = replace(model, sparse=replace(model.sparse, tau=tau))
    if tau_a is None:
        hits = model.hits([sheet])
        best = best_near_centre(views, hits.places[:, 1:], hits.matched, settings.near)
        tau_a = highest_threshold(best, settings.miss_rate, settings.ceiling * len(model.template.features))
    return replace(model, template=model.template._replace(tau=tau_a))
