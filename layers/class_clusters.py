"""Clusters of classes (section 11.6). Clamping all their subsets of A at once evokes what their models share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.cluster.hierarchy import cut_tree, ward

from neuronet.vision.examples import Examples
from neuronet.vision.outlines import outlines


@dataclass(frozen=True)
class Cluster:
    labels: tuple[str, ...]
    tau: int | None = None  # a coarse model fits less well than a class's; None is the network's own


def clustered(examples: Examples, labels: Sequence[str], count: int, random: np.random.Generator) -> dict[str, Cluster]:
    """`count` clusters of classes with like outlines, by Ward's method; none if the classes are few."""
    if not 0 < 4 * count < len(labels):
        return {}
    members = cut_tree(ward(outlines(examples, random)), count).ravel()
    stem = "cluster-"
    while any(label.startswith(stem) for label in labels):
        stem += "-"
    return {f"{stem}{k + 1}": Cluster(tuple(np.array(labels)[members == k].tolist())) for k in range(count)}
