"""A network's training as numbered steps, so that it can resume from a checkpoint with the same result."""

from collections.abc import Iterable, Iterator

from neuronet.data.checkpoint import NOWHERE, Checkpoint, State
from neuronet.layers.model import Model
from neuronet.layers.storage import contents, rebuilt
lazy from neuronet.layers.scene_windows import SceneWindows


class Course:
    """All that a step changes is in the model, and in a detector's `windows`. Resuming puts both as they were."""

    def __init__(self, model: Model, checkpoint: Checkpoint = NOWHERE, windows: SceneWindows | None = None) -> None:
        self._model, self._checkpoint, self._windows = model, checkpoint, windows
        self._step = self._done = 0
        if kept := checkpoint.resumed():
            header, arrays = kept
            self._done = header["steps"]
            if windows is not None:
                windows.bank, windows.false = arrays.pop("bank"), arrays.pop("false")
                windows.random.bit_generator.state = header["random"]
            vars(model).update(vars(rebuilt(header["model"], arrays)))

    def _state(self) -> State:
        model, arrays = contents(self._model)
        header = {"steps": self._step, "model": model}
        if self._windows is None:
            return header, arrays
        windows = {"bank": self._windows.bank, "false": self._windows.false}
        return header | {"random": self._windows.random.bit_generator.state}, arrays | windows

    def steps[Item](self, items: Iterable[Item]) -> Iterator[Item]:
        """The items whose step is not done yet."""
        for item in items:
            self._step += 1
            if self._step > self._done:
                yield item
                self._checkpoint.offer(self._state)
