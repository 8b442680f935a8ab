"""A trial as a script: timed stimuli, blanks and clamps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from neuronet.engine.nodes import Images
from neuronet.engine.recording import Recording
from neuronet.engine.simulator import Simulator
from neuronet.engine.stimuli import stimulus
from neuronet.errors import SettingError, require_whole


@dataclass(frozen=True, eq=False)
class Phase:
    """So many `steps` with one stimulus and some layers clamped.

    `show` is what `Simulator.show` takes, or the grey level of a blank. Each of `learn` is a (pre, post) projection
    that learns at every step.
    """

    name: str
    steps: int
    show: Images | int = 0
    clamp: Mapping[str, ArrayLike] = field(default_factory=dict)
    learn: Sequence[tuple[str, str]] = ()

    def __post_init__(self) -> None:
        require_whole(f"the steps of {self.name}", self.steps, 0)
        if isinstance(self.show, Integral):
            require_whole(f"the grey level of {self.name}", self.show, 0, 255)
        if not all(isinstance(each, tuple | list) and len(each) == 2 for each in self.learn):
            raise SettingError(f"what {self.name} learns must be a list of (pre, post), not {self.learn!r}")


def _stimuli(script: Sequence[Phase]) -> list[Images | None]:
    """The images of each phase. They have one size throughout, or the activity could not carry over."""
    given = {phase: stimulus(phase.show) for phase in script if not isinstance(phase.show, int | np.integer)}
    if not given:
        return [None] * len(script)
    first = next(iter(given))
    shapes = given[first][1]
    for phase, (_, sizes) in given.items():
        if not np.array_equal(sizes, shapes):
            raise SettingError(f"the phases {first.name} and {phase.name} differ in the number or sizes of images")
    return [
        given[phase][0] if phase in given else [np.full(shape, phase.show, np.uint8) for shape in shapes]
        for phase in script
    ]


def _enter(simulator: Simulator, phase: Phase, images: Images | None) -> None:
    if images is not None:
        simulator.show(images)
    elif any(simulator.network[name].retinotopic for name in simulator.network.graph):
        raise SettingError("this network has maps, so some phase must show an image, which gives blanks their size")
    for name, pattern in phase.clamp.items():
        simulator.clamp(name, pattern)


def moments(simulator: Simulator, script: Sequence[Phase]) -> Iterator[tuple[Phase, Images | None]]:
    """Run the script, and stop at every step. After a phase, its layers are clamped as they were before it."""
    phases = list(zip(script, _stimuli(script), strict=True))
    for phase, images in phases:  # a mistake in the last phase is refused before the first has taught anything
        rehearsal = simulator.fork()
        _enter(rehearsal, phase, images)
        for pre, post in phase.learn:
            rehearsal.freeze(pre, post)
    for phase, images in phases:
        if images is not None:
            simulator.show(images)
        with simulator.keeping_clamps():
            for name, pattern in phase.clamp.items():
                simulator.clamp(name, pattern)
            for _ in range(phase.steps):
                yield phase, images
                for pre, post in phase.learn:
                    simulator.learn(pre, post)
                simulator.step()


def play(simulator: Simulator, script: Sequence[Phase], recording: Recording | None = None) -> None:
    """Run the phases in turn, and note every step in the recording."""
    for phase, _ in moments(simulator, script):
        if recording is not None:
            recording.note(simulator, phase.name)
