"""Why multiple trees work (section 9.5): the margin, and variances given the class."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.sparse import csr_array

from neuronet.errors import DataError
from neuronet.reference.trees.forest import Forest


@dataclass(frozen=True)
class Diagnosis:
    """Each is a mean over the classes c. Variances are given Y = c, and summed over the weights on all classes d."""

    margin: float  # M: the mean weight of the aggregate on c, less the largest on another class
    gamma: float  # the variance of the aggregate
    nu: float  # the mean variance of one tree
    covariance: float  # the mean covariance of two different trees; NaN if there is only one


def diagnose(forest: Forest, leaves: np.ndarray, classes: np.ndarray) -> Diagnosis:
    """From the leaves (data points, trees) that labelled data reach. The trees are averaged, as in equation 9.4."""
    classes, (count, trees) = np.asarray(classes), leaves.shape
    if classes.shape != (count,) or not np.isin(classes, np.arange(forest.class_count)).all():
        raise DataError(f"classes must be {count} numbers below {forest.class_count}, one for each row of leaves")
    present, own, members = np.unique(classes, return_inverse=True, return_counts=True)
    mu = csr_array(
        (forest.shares.astype(float), forest.classes, forest.starts), (len(forest.sizes), forest.class_count)
    )
    weights = 1 / members[own]  # of a data point in the mean of its class

    def by_group(groups: np.ndarray, values: np.ndarray) -> csr_array:
        """Sums of mu_t(d) over (data point, tree), with `values`, in `groups`. Both broadcast to `leaves`."""
        groups, values = (np.broadcast_to(each, leaves.shape).ravel() for each in (groups, values))
        return csr_array((values, (groups, leaves.ravel())), (groups.max() + 1, len(forest.sizes))) @ mu

    aggregate = by_group(np.arange(count)[:, None], np.array(1 / trees))
    theta = by_group(own[:, None], weights[:, None] / trees).toarray()
    each_tree = by_group(own[:, None] * trees + np.arange(trees), weights[:, None])
    gamma = (weights @ aggregate.power(2).sum(axis=1) - (theta**2).sum()) / len(present)
    nu = (weights @ mu.power(2).sum(axis=1)[leaves].mean(axis=1) - each_tree.power(2).sum() / trees) / len(present)

    right = theta[np.arange(len(present)), present].copy()
    theta[np.arange(len(present)), present] = 0
    covariance = (trees * gamma - nu) / (trees - 1) if trees > 1 else np.nan  # equation 9.7
    return Diagnosis(float((right - theta.max(axis=1)).mean()), float(gamma), float(nu), float(covariance))
