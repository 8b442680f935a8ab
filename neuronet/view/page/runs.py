"""The page of any simulator: a few steps on one image, or a script."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from neuronet.data.images import ImageSource, load_image
from neuronet.engine import Converge, Phase, Simulator
from neuronet.engine.script import moments
from neuronet.errors import SettingError, require_whole
from neuronet.view.page.document import Page
from neuronet.view.page.recorder import FIELDS, OUTPUTS, WINDOW, Box, Json, Recorder, cropped
from neuronet.view.page.training import Training

_SUMMED = 50_000_000
_OVER_A_SCRIPT = 40_000_000  # units of one layer, in all the steps


def _fields(recorder: Recorder, name: str, view: Json, most: int = FIELDS) -> int:
    """No fields for a module that sums more units of maps than can be counted in a second or so."""
    stage, image = recorder.stages[name], view.get("image", {"rows": 0, "columns": 0})
    summed = [recorder.stages[link.pre].layer for link in stage.links if isinstance(link.wiring, Converge)]
    units = sum(layer.size for layer in summed if layer.retinotopic) * image["rows"] * image["columns"]
    return 0 if not stage.layer.retinotopic and units > _SUMMED else most


def script_page(
    simulator: Simulator,
    script: Sequence[Phase],
    curves: Mapping[str, Callable[[Simulator], ArrayLike]],
    title: str,
    hints: Mapping[str, Json] | None = None,
) -> Page:
    """Record a fork of the simulator through a script. Each of `curves` gives a number at every step."""
    steps = sum(phase.steps for phase in script)
    require_whole("the steps of a script on a page", steps, 1, 1000)
    run, frames = simulator.fork(), list[Json]()
    if any(phase.learn for phase in script):
        raise SettingError("the page of a script leaves the synapses as they are, so no phase may learn")
    recorder, share = Recorder(run), min(OUTPUTS, _OVER_A_SCRIPT // steps)
    view: Json = {"label": "", "runs": [{"label": "", "steps": frames}]}
    values: dict[str, list[float | None]] = {str(name): [] for name in curves}
    for phase, images in moments(run, script):
        frame: Json = {"caption": phase.name, "phase": phase.name}
        frames.append(frame)
        if images is not None:
            view["image"] = frame["image"] = recorder.arrays.picture(images[0])
        frame["layers"] = {
            name: recorder.record(run, name, fields=_fields(recorder, name, view, share // 8), outputs=share)
            for name in recorder.stages
        }
        for name, curve in curves.items():
            value = float(np.ravel(curve(run))[0])
            values[str(name)].append(value if np.isfinite(value) else None)
    note = f"Of each layer, at most {share:,} units are recorded at a step, and of a run of trials the first."
    return recorder.page(title, [view], [note], (), hints, curves=list(values.items()))


def simulator_page(
    simulator: Simulator,
    image: ImageSource | None = None,
    *,
    steps: int | None = None,
    region: Sequence[int] | None = None,
    training: Sequence[Training] = (),
    title: str = "A network",
) -> Page:
    """Record a fork of the simulator, with its clamps, now and after each of `steps` more.

    By default there is one step for each delayed projection.
    """
    network, run = simulator.network, simulator.fork()
    if steps is None:
        steps = sum(projection.delayed for *_, projection in network.graph.edges(data="projection"))
    require_whole("steps", steps, 0, 1000)
    view: Json = {"label": ""}
    notes = [f"Of each layer, at most {OUTPUTS:,} units are recorded at a step, and of a run of trials the first."]
    recorder = Recorder(run)
    if image is not None:
        pixels = cropped(load_image(image), region)
        box = Box.around((pixels.shape[0] // 2, pixels.shape[1] // 2), pixels.shape, 4 * WINDOW)
        if (box.rows, box.columns) != pixels.shape:
            notes.append(f"Only the central {box.columns}x{box.rows} pixels were shown; choose others with region.")
        run.show(box.of(pixels))
        view["image"] = recorder.arrays.picture(box.of(pixels))
    elif any(network[name].retinotopic for name in network.graph):
        raise SettingError("this network has maps, so its page needs an image")
    frames = []
    for step in range(steps + 1):
        layers = {name: recorder.record(run, name, fields=_fields(recorder, name, view)) for name in recorder.stages}
        frames.append(
            {"caption": f"After {step} step{'s' * (step != 1)}" if step else "At the start", "layers": layers}
        )
        run.step()
    view["runs"] = [{"label": "", "steps": frames}]
    return recorder.page(title, [view], notes, training)
