"""Recording the search of chapter 11 for the page: rest, a cue, a gate, the vote."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neuronet.engine import Simulator
from neuronet.experiments.page_views import View, apart
from neuronet.layers import a_classes
from neuronet.layers.model import Model
from neuronet.view.page.recorder import FIELDS, Json, Place, Recorder

FEWER_FIELDS = 400_000  # of a layer, beyond the scale and the cue that the page opens with
PRIMED = ("Cz", "Fz", "Q")
GATED = ("pool", "U", "W")


class Search:
    """What does not depend on the cue, or on the image, is recorded once and shared between frames."""

    def __init__(self, model: Any, cues: Sequence[str], places: int) -> None:
        self.model, self.most_places = model, places
        self.voters = a_classes.modules(model.settings) if isinstance(model, Model) else []
        self.cued = {cue: model.cued(cue) for cue in cues}
        self.rest = model.simulator() if self.voters else self.cued[cues[0]]
        for name in self.voters:
            self.rest.clamp(name, np.zeros(self.rest.network[name].shape, bool))
        self.recorder = Recorder(self.rest)
        self.evoked = {cue: self._layers(each, [*self.voters, "M"]) for cue, each in self.cued.items()}
        self._copies: dict[tuple[Place, bool, bool], dict[str, int]] = {}
        self._lowest = self.rest.fork()
        self._lowest.set_threshold("S", 0)

    def _layers(self, simulator: Simulator, names: Sequence[str], **how: Any) -> dict[str, int]:
        known = self.recorder.stages
        return {name: self.recorder.record(simulator, name, **how) for name in names if name in known}

    def _primed(self, simulator: Simulator, focus: Place, fields: int) -> dict[str, int]:
        """From M to S. A family has a map for each unit of M, or for each of its locations."""
        on = simulator.probe("M")[0]
        layers: dict[str, int] = {}
        for name in PRIMED:
            if name in self.recorder.stages:
                maps = np.flatnonzero(on.reshape(simulator.network[name].size, -1).any(axis=1))
                layers |= self._layers(simulator, [name], primed=maps, focus=focus, fields=fields)
        return layers | self._layers(simulator, ["S"])

    def _window(self, simulator: Simulator, place: Place, gated: bool = False) -> dict[str, int]:
        """Unless one place is gated, the field of W counts over all of U, which would take minutes."""
        if not self.voters:
            return {}
        # At one place of one image, U depends only on S there and on the pool, so most cues share it.
        key = place, bool(simulator.probe("S")[(0, *place)]), bool(simulator.probe("pool")[0])
        if key not in self._copies:
            self._copies[key] = self._layers(simulator, ["U"], at=place)
        window = self._layers(simulator, ["W"], fields=FIELDS if gated else 0)
        return window | self._layers(simulator, ["pool"]) | self._copies[key]

    def _sweep(self, cued: Simulator, image: np.ndarray) -> Json:
        """S at every threshold. A unit is beaten only by a higher field, so raising the threshold just drops units."""
        lowest, pattern = self._lowest.fork(), cued.probe("M")[0]
        lowest.clamp("M", pattern)
        lowest.show(image)
        (_, rows, columns), fields = lowest.active("S").T, lowest.active_fields("S")
        order = (rows * image.shape[1] + columns)[np.argsort(-fields, kind="stable")]
        top = np.count_nonzero(pattern.reshape(cued.network["Q"].size, -1).any(axis=1))
        own = int(np.asarray(cued.network["S"].threshold))
        counts = [int((fields > threshold).sum()) for threshold in range(max(int(top), own) + 1)]
        return {"own": own, "order": self.recorder.arrays.add(order), "counts": counts}

    def _gate(self, rest: Simulator, place: Place | None, focus: Place, shape: tuple[int, ...]) -> Json:
        """The window and the vote with S clamped on at one place, or silent."""
        simulator, on = rest.fork(), np.zeros(shape, bool)
        if place is not None:  # at rest, S is silent as it is
            on[place] = True
            simulator.gate("S", [[0, *place]])
        window = self._window(simulator, place or focus, gated=place is not None)
        simulator.step()
        for name in self.voters:
            simulator.release(name)
        vote = self.model.vote(simulator)
        ranking = np.argsort(-vote.scores[0], kind="stable").tolist()
        named = self.model.labels[ranking[0]] if vote.units[0].any() else "no class"
        return {
            "at": place,
            "label": "none" if place is None else f"x={place[1]} y={place[0]}: {named}",
            "named": named,
            "votes": vote.units[0].tolist(),
            "ranking": ranking,
            "window": window,
            "vote": self._layers(simulator, self.voters),
            "clamp": {"on": self.recorder.arrays.add(on), "count": int(on.sum()), "clamped": True},
        }

    def _gated(self, layers: dict[str, int], held: int, gate: Json) -> list[Json]:
        layers = layers | gate["window"] | {"S": self.recorder.amended(layers["S"], **gate["clamp"])}
        first = "S is held silent, so W is the union of all windows."
        if gate["at"] is not None:
            first = f"S is clamped at x={gate['at'][1]} y={gate['at'][0]}, so U passes only that window to W."
        second = f"A is released, with M held, and votes on W: {gate['named']}."
        return [
            {"caption": first, "layers": layers},
            {"caption": second, "layers": layers | gate["vote"] | {"M": held}},
        ]

    def view(self, view: View, opening: bool) -> Json:
        image, focus, rest = view.image, view.places[0], self.rest.fork()
        rest.show(image)
        self._copies.clear()
        early = ["E", "C", "F", "blob", "bottom-up", "pop-out"]
        features = self._layers(rest, early, focus=focus, fields=FIELDS if opening else FEWER_FIELDS)
        start, gates = [], []
        if self.voters:
            places = apart(view.places, self.most_places if opening else -(-self.most_places // 4))
            gates = [self._gate(rest, place, focus, image.shape) for place in (None, *places)]
            layers = features | self._layers(rest, [*self.voters, "M"]) | self._primed(rest, focus, 0)
            caption = "The image is shown. With no cue, S is silent and W is the union of all windows."
            start = [{"caption": caption, "layers": layers | gates[0]["window"]}]

        runs: list[Json] = []
        for cue, cued in self.cued.items():
            simulator = cued.fork()
            simulator.show(image)
            primed = self._primed(simulator, focus, FIELDS if opening and not runs else FEWER_FIELDS // 4)
            layers = features | self.evoked[cue] | primed | self._window(simulator, focus)
            caption = f"The class {cue} is evoked. Its model in M primes Q, and S sums Q."
            steps = [*start, {"caption": caption, "layers": layers}]
            runs.append({"label": cue, "steps": steps, "sweep": self._sweep(cued, image) | {"step": len(start)}})
        if not runs:
            own = int(np.asarray(rest.network["S"].threshold))
            runs.append({"label": "", "steps": start, "sweep": {"own": own}})

        recorded: Json = {"label": view.label, "image": self.recorder.arrays.picture(image), "runs": runs}
        if gates:
            for run in runs:
                layers = run["steps"][-1]["layers"]
                held = self.recorder.amended(layers["M"], clamped=True)
                del self.recorder.records[held]["field"]  # that was the cue's, and A has moved on
                run["gates"] = [self._gated(layers, held, gate) for gate in gates]
            recorded["places"] = [{key: gate[key] for key in ("at", "label", "votes", "ranking")} for gate in gates]
        return recorded
