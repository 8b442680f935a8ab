"""Recording a training: the synapses of one unit after each presentation (figure 11.7)."""

from typing import Any

import numpy as np

from neuronet.engine import Simulator
from neuronet.errors import DataError, require_whole
from neuronet.view.page.arrays import Arrays


class Training:
    """Watches the synapses from `pre` to one `unit` of `post`; with `outgoing`, those from that unit of `pre`.

    Make it before the training, and call `note` after each presentation.
    """

    def __init__(
        self, simulator: Simulator, pre: str, post: str, unit: int = 0, *, outgoing: bool = False, about: str = ""
    ) -> None:
        simulator.synapses(pre, post)  # refuses a projection that has no states
        own, other = (pre, post) if outgoing else (post, pre)
        require_whole("unit", unit, 0, simulator.network[own].size - 1)
        self._synapses, self._shape = simulator.store[pre, post], simulator.network[other].shape
        one, every = np.array([unit]), np.arange(simulator.network[other].size)
        self._block = (every, one) if outgoing else (one, every)
        self._label = f"{pre} → {post}, {'from' if outgoing else 'onto'} unit {unit} of {own}"
        self._about = about
        self._moments: list[tuple[str, np.ndarray | None, np.ndarray]] = []
        self.note("Before learning")

    def note(self, caption: str = "", image: np.ndarray | None = None) -> None:
        """Keep the present states, with the uint8 `image` that was shown."""
        if image is not None and (np.ndim(image) != 2 or np.asarray(image).dtype != np.uint8):
            raise DataError("note takes a uint8 image of (rows, columns); neuronet.load_image converts any other form")
        states = self._synapses.read(*self._block).ravel().astype(np.int16) - 1
        self._moments.append((str(caption), None if image is None else np.array(image), states))

    def exported(self, arrays: Arrays) -> dict[str, Any]:
        moments, last = [], self._moments[0][2]
        for caption, image, states in self._moments:
            shown = None if image is None else arrays.picture(image)
            moments.append(
                {
                    "caption": caption,
                    "states": arrays.add(states + 1),
                    "rose": int((states > last).sum()),
                    "fell": int((states < last).sum()),
                    "image": shown,
                }
            )
            last = states
        seen = [states[states >= 0] for _, _, states in self._moments]
        low, high = min(each.min(initial=255) for each in seen), max(each.max(initial=0) for each in seen)
        about = {"label": self._label, "about": self._about, "low": int(min(low, high)), "high": int(high)}
        return about | {"shape": self._shape, "size": len(last), "moments": moments}
