"""Growing a hierarchy: selecting fragments, their regions of interest, and the recursion into their parts."""

from dataclasses import replace
from math import ceil

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neuronet.progress import progress
from neuronet.reference.fragments.candidates import SHORTEST, Picks, Sample, around, cut, pick
from neuronet.reference.fragments.correlation import Box
from neuronet.reference.fragments.hierarchy import Fragment, response
from neuronet.reference.fragments.information import information, thresholds
from neuronet.reference.fragments.settings import Settings

_SHORTLIST = 6  # candidates that pass the screen, for each that is wanted
_SLOPE = 2.0  # what the weights of a fragment's parts add up to at the start


def nested_peaks(scores: np.ndarray, centre: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Entry (i, j) is the maximum of a map within i rows and j columns of `centre`, up to `reach`."""
    for middle, most in zip(centre, reach, strict=True):
        rings = [scores[middle]]
        for step in range(1, most + 1):
            ends = np.maximum(scores[max(middle - step, 0)], scores[min(middle + step, len(scores) - 1)])
            rings.append(np.maximum(rings[-1], ends))
        scores = np.stack(rings, axis=1)
    return scores


def placed(patch: np.ndarray, corner: np.ndarray, threshold: float, sample: Sample, settings: Settings) -> Fragment:
    """The fragment with the most informative box around the corner where it was cut. Its weight is 1 or -1."""
    shape, step = np.array(sample.images.shape[1:]), settings.roi_step // 2
    room, most = shape - patch.shape, (settings.roi_largest * shape / 2).astype(np.int64)
    widest = Box(*around(corner, most, room).tolist())
    peaks = nested_peaks(sample.correlation(patch, widest), corner - widest[:2], most)[::step, ::step]
    scores, truth = peaks.reshape(-1, peaks.shape[2]), sample.truth
    if settings.roi_refit:
        levels, informations = thresholds(scores, truth)
    else:
        levels = np.full(len(scores), threshold)
        informations = information(scores >= levels[:, None], truth)
    best = int(informations.argmax())
    roi = Box(*around(corner, step * np.array(divmod(best, peaks.shape[1])), room).tolist())
    fires = scores[best] >= levels[best]
    sign = 1.0 if fires[truth].mean() >= fires[~truth].mean() else -1.0
    return Fragment(patch, roi, float(levels[best]), float(informations[best]), sign)


def windows(fragment: Fragment, sample: Sample, settings: Settings) -> tuple[Sample, np.ndarray]:
    """The best window of each image in which a fragment nearly fires, and its correlation there.

    Their truth is that of the class for which the fragment speaks.
    """
    scores = sample.correlation(fragment.patch, fragment.roi).reshape(-1, len(sample.truth))
    best, peaks, own = scores.argmax(axis=0), scores.max(axis=0), sample.truth == (fragment.weight > 0)

    def ranked(side: np.ndarray, count: float) -> float:
        return float(np.sort(peaks[side])[::-1][: ceil(count)].min(initial=np.inf))

    relaxed = ranked(own, settings.relax * np.count_nonzero(peaks[own] >= np.float64(fragment.threshold)))
    kept = own & (peaks >= relaxed)
    kept |= ~own & (peaks >= min(relaxed, ranked(~own, settings.rivals * kept.sum())))
    down, across = np.divmod(best[kept], fragment.roi.columns)
    cuts = sliding_window_view(sample.images, fragment.patch.shape, (1, 2))
    images = cuts[np.flatnonzero(kept), fragment.roi.top + down, fragment.roi.left + across]
    return Sample(images, own[kept], sample.softening), peaks[kept]


def accepted(gains: np.ndarray, parent: float, least: float) -> int:
    """How many picks are taken: until their gains exceed the parent's information, and the next is small."""
    enough = (np.cumsum(gains)[:-1] > parent) & (gains[1:] < least)
    return int(enough.argmax()) + 1 if enough.any() else len(gains)


def _best(scores: np.ndarray, truth: np.ndarray) -> float:
    return float(thresholds(scores[None], truth)[1][0])


class Grower:
    """Grows one hierarchy. Fragments are chosen on one sample, and each split is judged on another."""

    def __init__(self, settings: Settings, random: np.random.Generator) -> None:
        self.settings, self.random = settings, random

    def root(self, taught: Sample, held: Sample) -> Fragment:
        """Its weights are the even start: each fragment has an equal say, and is neutral at its threshold."""
        s = self.settings
        taught, held = taught.some(s.sample, self.random), held.some(s.sample, self.random)
        mean = np.rint(taught.images[taught.truth].mean(axis=0)).astype(np.uint8)
        chosen = progress(self._chosen(taught, True, 0.0), "Finding parts")
        return _joined(Fragment(mean), [self._split(each, taught, held, 1) for each in chosen])

    def _picks(self, sample: Sample, top_level: bool) -> Picks:
        s = self.settings
        count, wanted = (s.candidates, s.fragments) if top_level else (s.part_candidates, s.parts)
        candidates = cut(sample, count, top_level, s, self.random)
        if s.screen is not None and len(sample.truth) > 1.5 * s.screen:
            candidates = pick(candidates, sample.some(s.screen // 2, self.random), _SHORTLIST * wanted).candidates
        return pick(candidates, sample, wanted)

    def _chosen(self, sample: Sample, top_level: bool, parent: float) -> list[Fragment]:
        candidates, levels, gains = self._picks(sample, top_level)
        return [
            placed(candidates.patch(k), candidates.cuts[k, 1:3], levels[k], sample, self.settings)
            for k in range(accepted(gains, parent, self.settings.least_gain))
        ]

    def _split(self, fragment: Fragment, taught: Sample, held: Sample, level: int) -> Fragment:
        """The fragment with parts, if on the `held` images they tell at least as much as its plain patch."""
        s = self.settings
        if level >= s.depth or not held.mixed or min(fragment.patch.shape) * s.largest_part < SHORTEST:
            return fragment
        inside, peaks = windows(fragment, taught, s)
        if not inside.mixed or len(parts := self._chosen(inside, False, _best(peaks, inside.truth))) < 2:
            return fragment

        def told(version: Fragment) -> float:
            scores = [response(version, sheet, version.roi).max(axis=(0, 1)) for sheet in held.sheets]
            return _best(np.concatenate(scores), held.truth)

        if told(_joined(fragment, parts)) < told(fragment):
            return fragment
        others = windows(fragment, held, s)[0]
        return _joined(fragment, [self._split(each, inside, others, level + 1) for each in parts])


def _joined(parent: Fragment, parts: list[Fragment]) -> Fragment:
    # A part that has parts is neutral at 0, and moves `_SLOPE` times as fast as a correlation.
    shares = [np.sign(part.weight) * (1 if part.parts else _SLOPE) / len(parts) for part in parts]
    parts = [replace(part, weight=float(share)) for part, share in zip(parts, shares, strict=True)]
    bias = -sum(part.weight * part.threshold for part in parts if not part.parts)
    return replace(parent, bias=float(bias), parts=tuple(parts))
