"""Recording the activity of any network through its probes, within a budget."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from neuronet.engine import Broadcast, Input, Simulator
from neuronet.errors import SettingError
from neuronet.view.page.arrays import Arrays
from neuronet.view.page.document import Page
from neuronet.view.page.training import Training
from neuronet.view.page.wiring import exported

Json = dict[str, Any]
Place = tuple[int, int]

OUTPUTS = FIELDS = 8_000_000  # of one layer at one step
WINDOW = 160 * 120  # the pixels of a larger image that are recorded


class Box(NamedTuple):
    top: int
    left: int
    rows: int
    columns: int

    @classmethod
    def around(cls, place: Place, shape: Sequence[int], area: int) -> Box:
        """At most `area` pixels inside `shape`, as nearly centred on `place` as they can be."""
        rows = min(shape[0], max(isqrt(area), area // shape[1], 1))
        columns = min(shape[1], max(area // rows, 1))
        top = min(max(place[0] - rows // 2, 0), shape[0] - rows)
        left = min(max(place[1] - columns // 2, 0), shape[1] - columns)
        return cls(int(top), int(left), rows, columns)

    def of(self, image: np.ndarray) -> np.ndarray:
        return image[self.top : self.top + self.rows, self.left : self.left + self.columns]

    def axes(self) -> tuple[np.ndarray, np.ndarray]:
        return self.top + np.arange(self.rows), self.left + np.arange(self.columns)


def cropped(image: np.ndarray, region: Sequence[int] | None) -> np.ndarray:
    """The `region` (x, y, width, height) of an image."""
    if region is None:
        return image
    if len(region) != 4 or not all(isinstance(each, int | np.integer) for each in region):
        raise SettingError(f"region must be four whole numbers, x, y, width and height, not {region!r}")
    (x, y, width, height), (rows, columns) = region, image.shape
    if not (0 <= x < x + width <= columns and 0 <= y < y + height <= rows):
        raise SettingError(f"region {x},{y},{width},{height} is empty or outside the image, which is {columns}x{rows}")
    return Box(y, x, height, width).of(image)


class Recorder:
    """Collects records. A record is one layer at one step; a frame maps the names of layers to their records."""

    def __init__(self, simulator: Simulator) -> None:
        self.simulator, self.stages = simulator, simulator.stages
        self.arrays = Arrays()
        self.records: list[Json] = []
        self._wanted: dict[str, Counter[int]] = defaultdict(Counter)  # the maps recorded, or the module units seen on

    def record(
        self,
        simulator: Simulator,
        name: str,
        *,
        trial: int = 0,
        primed: np.ndarray | None = None,
        at: Place | None = None,
        focus: Place | None = None,
        fields: int = FIELDS,
        outputs: int = OUTPUTS,
    ) -> int:
        """Record a layer, and return the number of the record.

        Of maps, take the `primed` ones, outside which none can be on; or all of them `at` one place; or as many as
        fit in `outputs`. At most `fields` fields are kept, around `focus`.
        """
        stage, probe = self.stages[name], simulator.probe(name)
        layer, maps = stage.layer, np.arange(stage.layer.size)
        shape = probe.shape[-2:] if layer.retinotopic else (1, 1)
        box = Box(0, 0, *shape) if at is None else Box(*at, 1, 1)
        area = box.rows * box.columns
        if primed is not None:
            maps = primed
        elif layer.retinotopic and layer.size * area > outputs:
            maps = self._likeliest(simulator, name)[: max(outputs // area, 1)]
        on = probe.block(trial, maps, *box.axes())
        self._wanted[name].update((maps if layer.retinotopic else np.flatnonzero(on)).tolist())
        record: Json = {
            "layer": name,
            "maps": None if len(maps) == layer.size else maps.tolist(),
            "whole": at is None and (primed is not None or len(maps) == layer.size),
            "box": box,
            "on": self.arrays.add(on),
            "count": int(np.count_nonzero(on)),
            "clamped": name in simulator.clamped,
        }
        if not isinstance(layer, Input) and len(maps) and fields:
            if layer.retinotopic and at is None:
                box = Box.around(focus or (shape[0] // 2, shape[1] // 2), shape, fields // len(maps))
            field = simulator.probe(name, "field").block(trial, maps, *box.axes())
            record |= {"field": self.arrays.add(field), "fieldBox": box}
        self.records.append(record)
        return len(self.records) - 1

    def amended(self, number: int, **changes: object) -> int:
        """A record that differs a little from an earlier one."""
        self.records.append(self.records[number] | changes)
        return len(self.records) - 1

    def _likeliest(self, simulator: Simulator, name: str) -> np.ndarray:
        """The maps that a module primes, or else all."""
        stage = self.stages[name]
        for link in stage.links:
            pre = self.stages[link.pre].layer
            if isinstance(link.wiring, Broadcast) and not pre.retinotopic and pre.size == stage.layer.size:
                return np.flatnonzero(simulator.probe(link.pre)[0])
        return np.arange(stage.layer.size)

    def page(
        self,
        title: str,
        views: list[Json],
        notes: list[str],
        training: Sequence[Training] = (),
        hints: Mapping[str, Json] | None = None,
        **more: object,
    ) -> Page:
        """`views` are images, each with `runs` of frames. `hints` say how to name and lay out the units of a layer."""
        layers = []
        for name, stage in self.stages.items():
            layer, wanted = stage.layer, [index for index, _ in self._wanted[name].most_common()]
            threshold = np.asarray(layer.threshold, float).clip(-1e300, 1e300)
            values, which = np.unique(threshold, return_inverse=True)
            layers.append(
                {
                    "name": name,
                    "shape": layer.shape,
                    "size": layer.size,
                    "retinotopic": layer.retinotopic,
                    "input": isinstance(layer, Input),
                    "scale": stage.scale,
                    "thresholds": values.tolist(),
                    "whichThreshold": self.arrays.add(which) if len(values) > 1 else None,
                    "select": None if layer.select is None else repr(layer.select),
                    "update": None if layer.update is None else repr(layer.update),
                    "damaged": stage.damage is not None,
                    "links": [exported(self.simulator, link, stage.scale, wanted, self.arrays) for link in stage.links],
                    **(hints or {}).get(name, {}),
                }
            )
        lessons = [each.exported(self.arrays) for each in training]
        recording = {"layers": layers, "views": views, "records": self.records, "notes": notes, "training": lessons}
        return Page.of(title, recording | more | {"arrays": self.arrays.finished()})
