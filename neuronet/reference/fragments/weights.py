"""The weights of all levels at once: positions are traced and frozen, weights are fitted, and so on in turn."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from neuronet.compiled import in_threads
from neuronet.reference.fragments.candidates import Sample
from neuronet.reference.fragments.hierarchy import Fragment, trace
from neuronet.reference.fragments.settings import Settings

_STEPS = 60  # of L-BFGS in a round
_STIFF = 30  # an even start holds the weights below the top level so many times as firmly


def traced(root: Fragment, sample: Sample) -> np.ndarray:
    """(family, images): the response of each fragment where the trace puts it."""
    family = root.family()
    traces = in_threads(lambda sheet: trace(root, sheet), sample.sheets)
    return np.hstack([[each[fragment].responses for fragment in family] for each in traces]).astype(np.float64)


class Frozen:
    """The hierarchy as a plain neural network, whose inputs are the traced responses of its leaves.

    Its parameters are each fragment's weight, then each one's bias. A bias is counted from the mean responses of the
    parts, which makes the descent many times shorter.
    """

    def __init__(self, root: Fragment, responses: np.ndarray, truth: np.ndarray) -> None:
        self.family, self.signs = root.family(), np.where(truth, 1.0, -1.0)
        self.shares = len(truth) / 2 / np.where(truth, truth.sum(), (~truth).sum())  # both classes count alike
        self.means = responses.mean(axis=1)
        self.values = responses - self.means[:, None]
        ends = (1 + np.cumsum([len(each.parts) for each in self.family])).tolist()
        self.units = [(k, slice(ends[k] - len(f.parts), ends[k])) for k, f in enumerate(self.family) if f.parts]

    def _offsets(self, weights: np.ndarray) -> np.ndarray:
        offsets = np.zeros(len(weights))
        for unit, parts in self.units:
            offsets[unit] = (weights[parts] * self.means[parts]).sum()
        return offsets

    def read(self) -> np.ndarray:
        weights, biases = np.array([(each.weight, each.bias) for each in self.family]).T
        return np.concatenate([weights, biases + self._offsets(weights)])

    def write(self, parameters: np.ndarray) -> None:
        weights, biases = parameters.reshape(2, -1)
        for fragment, weight, bias in zip(self.family, weights, biases - self._offsets(weights), strict=True):
            fragment.weight, fragment.bias = float(weight), float(bias)

    def loss(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The cross-entropy of (1 + the root's response) / 2, and its gradient by back-propagation."""
        (weights, biases), values = parameters.reshape(2, -1), self.values
        for unit, parts in reversed(self.units):  # einsum, since BLAS rounds differently on more threads
            fields = biases[unit] + np.einsum("k,kn->n", weights[parts], values[parts])
            values[unit] = np.tanh(fields) - self.means[unit]
        margins, gradient = 2 * self.signs * fields, np.zeros((2, len(weights)))
        errors = {0: -2 * self.shares * self.signs * expit(-margins)}
        for unit, parts in self.units:
            error = errors[unit]
            gradient[0, parts], gradient[1, unit] = np.einsum("kn,n->k", values[parts], error), error.sum()
            for k in range(parts.start, parts.stop):
                if self.family[k].parts:
                    errors[k] = error * weights[k] * (1 - (values[k] + self.means[k]) ** 2)
        return float((self.shares * np.logaddexp(0, -margins)).sum()), gradient.ravel()

    def fit(self, prior: np.ndarray, decay: np.ndarray) -> None:
        """Minimize the loss, plus `decay` / 2 times each parameter's squared distance from its `prior`."""
        scale = np.sqrt(decay + 0.1)

        def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            away = scaled / scale
            loss, gradient = self.loss(prior + away)
            return loss + (decay * away**2).sum() / 2, (gradient + decay * away) / scale

        start = (self.read() - prior) * scale
        found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
        self.write(prior + found.x / scale)


def train_weights(root: Fragment, sample: Sample, settings: Settings, random: np.random.Generator) -> list[float]:
    """Set the weights and biases in place. The result is the mean squared error before each round."""
    family, even = root.family(), settings.start == "even"
    if not even:
        for fragment in family:
            fragment.weight, fragment.bias = random.random(), random.random() * bool(fragment.parts)
    decay = np.full((2, len(family)), settings.decay)
    decay[0, 1 + len(root.parts) :] *= _STIFF if even else 1
    decay[1] *= _STIFF if even else 1
    decay[1, 0] = 0
    errors: list[float] = []
    for _ in range(settings.rounds if len(family) > 1 + len(root.parts) else 1):  # one level has nothing to retrace
        responses = traced(root, sample)
        errors.append(float(np.mean((responses[0] - np.where(sample.truth, 1, -1)) ** 2)))
        if len(errors) > 1 and errors[-1] <= settings.goal:
            break
        network = Frozen(root, responses, sample.truth)
        if len(errors) == 1:
            prior = network.read() * even
        network.fit(prior, decay.ravel())
    return errors
