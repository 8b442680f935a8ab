import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter

from neuronet.engine import LocalMaxima, RandomSubset, Strongest


def candidates(seed, shape=(2, 6, 9, 11)):
    random = np.random.default_rng(seed)
    fields = random.integers(1, 6, shape) * (random.random(shape) < random.random())
    return fields, np.ascontiguousarray(np.argwhere(fields)), fields[fields > 0]


@given(st.integers(0, 2**32), st.integers(0, 4))
def test_local_maxima_agree_with_a_maximum_filter(seed, radius):
    fields, units, values = candidates(seed)
    peaks = fields == maximum_filter(fields, (1, 1, 2 * radius + 1, 2 * radius + 1), mode="constant")
    np.testing.assert_array_equal(LocalMaxima(radius).keep(units, values, 0), peaks[fields > 0])


@given(st.integers(0, 2**32), st.integers(1, 12), st.sampled_from([1, 4]))
def test_strongest_keeps_the_best_of_each_run_and_then_the_best_runs(seed, count, one_in):
    fields, units, values = candidates(seed, (3, 40, 1, 1))
    kept = Strongest(count, one_in).keep(units, values, seed)
    for trial, field in enumerate(fields):
        best = np.sort(field.reshape(-1, one_in).max(axis=1))[::-1][:count]
        mine = kept & (units[:, 0] == trial)
        assert sorted(values[mine], reverse=True) == best[best > 0].tolist()
        assert len(set(units[mine, 1] // one_in)) == mine.sum()


def test_a_random_subset_ignores_the_fields_and_follows_its_key():
    _, units, values = candidates(0, (1, 500, 1, 1))
    kept = RandomSubset(20).keep(units, values, 1)
    assert kept.sum() == 20
    np.testing.assert_array_equal(kept, RandomSubset(20).keep(units, -values, 1))
    assert (kept != RandomSubset(20).keep(units, values, 2)).any()
