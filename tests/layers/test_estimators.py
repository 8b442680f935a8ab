import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from neuronet import BoostedNetworkClassifier, NetworkClassifier
from neuronet.errors import DataError

QUICK = {"passes": 4, "units": 8}


def test_it_works_with_scikit_learn(symbols, fresh):
    estimator = NetworkClassifier(settings=QUICK)
    with pytest.raises(NotFittedError):
        estimator.predict(fresh.images)
    assert cross_val_score(clone(estimator), symbols.images, symbols.labels, cv=2).min() > 0.85
    copy = pickle.loads(pickle.dumps(estimator.fit(symbols.images, symbols.labels)))
    np.testing.assert_array_equal(copy.decision_function(fresh.images), estimator.decision_function(fresh.images))


def test_labels_keep_their_type_and_order(symbols, fresh):
    def numbers(data):
        return np.array([10, 9, 100, 2, 1])[np.unique(data.labels, return_inverse=True)[1]]

    estimator = NetworkClassifier(settings=QUICK).fit(symbols.images, numbers(symbols))
    assert estimator.classes_.tolist() == [1, 2, 9, 10, 100]
    assert estimator.score(fresh.images, numbers(fresh)) > 0.9


def test_partial_fit_does_not_depend_on_the_batches(symbols):
    order = np.random.default_rng(0).permutation(len(symbols))
    images, labels = symbols.images[order], symbols.labels[order]
    states = []
    for cuts in ([0, 160], [0, 1, 70, 160]):
        estimator = NetworkClassifier(settings=QUICK)
        for batch in map(slice, cuts, cuts[1:], strict=False):
            estimator.partial_fit(images[batch], labels[batch], classes=labels)
        states.append(estimator.model_.simulator().synapses("W", "A")[...])
    np.testing.assert_array_equal(*states)
    assert estimator.score(images, labels) > 0.8
    with pytest.raises(DataError, match="not among the classes"):
        estimator.partial_fit(images[:1], ["other"])


def test_boosted_networks_add_their_votes_and_beat_the_first(symbols):
    weak = {"all_units": 40, "passes": 2}
    model = BoostedNetworkClassifier(4, "book", weak).fit(symbols.images, symbols.labels).model_
    stack, truth = model.prepared(symbols.images), np.unique(symbols.labels, return_inverse=True)[1]
    alone = [model.votes_at_centre(stack, [name]) for name in ("A", "A2", "A3", "A4")]
    together = model.votes_at_centre(stack)
    np.testing.assert_array_equal(together.units, sum(vote.units for vote in alone))
    assert np.mean(together.winners == truth) > np.mean(alone[0].winners == truth)
