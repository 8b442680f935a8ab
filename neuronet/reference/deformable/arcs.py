"""The tracker's ternary tree of arcs: the posterior of each, and the test that tells most."""

from cmath import exp as turned
from math import exp, log, radians

from neuronet.reference.deformable.curve import RidgeSettings


class Arc:
    """A node of the ternary tree. Places and steps are complex numbers, x + iy."""

    __slots__ = ("children", "end", "evidence", "mass", "open", "parent", "step")

    def __init__(self, parent: Arc | None, end: complex, step: complex) -> None:
        self.parent, self.end, self.step = parent, end, step
        self.children: list[Arc] = []
        self.evidence: float | None = None  # log r: the likelihood ratio of its test, once that is made
        self.mass = 0.0  # log m: the mean likelihood ratio of the paths from here down
        self.open = 0.0  # the part of that which goes through the likeliest untested arc, here or below


class Tree:
    """The posterior of the paths from an arc, given the tests so far. Each arc may `turn` by so many degrees."""

    def __init__(self, root: Arc, settings: RidgeSettings, turn: float) -> None:
        self.root, self.on, self.off, self.evidence = root, settings.on, settings.off, settings.evidence
        self.turns = [turned(1j * radians(turn) * way) for way in (0, -1, 1)]
        self.entropies = _entropy(self.on), _entropy(self.off)
        # Where the information of a test peaks.
        chance = 1 / (1 + exp((self.entropies[0] - self.entropies[1]) / (self.on - self.off)))
        self.peak = (chance - self.off) / (self.on - self.off)

    def below(self, arc: Arc, posterior: float) -> list[tuple[float, Arc]]:
        """The three arcs after one that has this posterior, each with its own."""
        if not arc.children:
            arc.children = [Arc(arc, arc.end + arc.step * turn, arc.step * turn) for turn in self.turns]
        whole = arc.mass - (arc.evidence or 0)
        return [(posterior * exp(child.mass - whole) / 3, child) for child in arc.children]

    def record(self, arc: Arc, present: bool) -> None:
        arc.evidence = self.evidence[present]
        arc.mass += arc.evidence
        _reopen(arc)
        while arc is not self.root and arc.parent is not None:
            arc = arc.parent
            a, b, c = (child.mass for child in arc.children)
            most = max(a, b, c)
            arc.mass = (arc.evidence or 0) + most + log((exp(a - most) + exp(b - most) + exp(c - most)) / 3)
            _reopen(arc)

    def information(self, z: float) -> float:
        """What the test of an arc with posterior `z` tells about the path, in nats."""
        return _entropy(z * self.on + (1 - z) * self.off) - z * self.entropies[0] - (1 - z) * self.entropies[1]

    def most_informative(self) -> Arc:
        """The best arc to test in the whole tree. Posteriors fall with depth, which bounds the search."""
        best, most, pending = self.root, -1.0, self.below(self.root, 1)
        while pending:
            z, arc = pending.pop()
            if self.information(min(z * exp(arc.open - arc.mass), self.peak)) <= most:
                continue
            if arc.evidence is None and (gain := self.information(z)) > most:
                best, most = arc, gain
            if z > self.peak or arc.evidence is not None:
                pending += sorted(self.below(arc, z), key=lambda each: each[0])
        return best

    def likeliest(self, least: float) -> list[Arc]:
        """The likeliest arc at each turn, for as long as its posterior is at least `least` and tests lie ahead."""
        path, z, arc = [], 1.0, self.root
        while arc.children:
            z, arc = max(self.below(arc, z), key=lambda each: each[0])
            if z < least:
                break
            path.append(arc)
        return path


def _reopen(arc: Arc) -> None:
    below = max((child.open for child in arc.children), default=0.0)
    arc.open = arc.mass if arc.evidence is None else arc.evidence + below - log(3)


def _entropy(p: float) -> float:
    return -p * log(p) - (1 - p) * log(1 - p)


def tail(arc: Arc) -> tuple[float, list[Arc]]:
    """The run of tested arcs after `arc` with the most evidence, a failure weighing double. It may be empty."""
    best: tuple[float, list[Arc]] = 0, []
    for child in arc.children:
        if child.evidence is not None:
            gain, rest = tail(child)
            best = max(
                best, (gain + child.evidence - abs(child.evidence) / 3, [child, *rest]), key=lambda each: each[0]
            )
    return best
