"""Section 11.7: an electrode in each layer. Receptive fields, tuning curves, and the effect of priming."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

from neuronet.compiled import spans
from neuronet.errors import SettingError
from neuronet.experiments import common
from neuronet.experiments.catalogue import Report
from neuronet.layers.learning import randomness
from neuronet.layers.model import Model
from neuronet.progress import progress
from neuronet.view.style import BLUE, GREY, figure, name_ticks
from neuronet.vision.pairs import features
from neuronet.vision.regions import grid_points

QUICK = common.QUICK | {"classes": 4, "textures": 600, "repeats": 6, "preset": "tuned", "network": "rounds=0"}
# The book gives no area for M, S and W.
AREAS = {"E": "V1, simple", "C": "V1, complex", "F": "V2", "Q": "V4", "U": "V4", "M": "", "S": "", "W": "", "A": "IT"}
_SUMS = ("S", "A")  # these seldom fire, so their fields are recorded, as by an intracellular electrode
_SIDE, _SIGNIFICANT = 56, 4.5  # of a stimulus; the standard errors at which a pixel belongs to a receptive field
_ANGLES, _SHIFTS = np.arange(0, 360, 15), np.arange(-10, 11)

Electrodes = dict[str, tuple[int, ...]]


@dataclass(frozen=True)
class Settings(common.Settings):
    data: Literal["mnist", "symbols"] = "symbols"
    classes: int | None = 10
    units: int | None = 16
    cue: str = ""  # the class that primes; by default the first
    textures: int = 12_000  # for the receptive fields
    repeats: int = 30  # for each point of a tuning curve


def record(model: Model, electrodes: Electrodes, cue: int, stimuli: np.ndarray, primed: bool) -> dict[str, np.ndarray]:
    """Primed, the class is evoked and the centre is attended. Unprimed, none is, and attention is in a corner."""
    read: dict[str, list[np.ndarray]] = {name: [] for name in electrodes}
    for start, stop in spans(len(stimuli), 256):
        simulator = model.simulator()
        simulator.clamp("A", model.patterns(np.array(cue if primed else -1)))
        simulator.show(stimuli[start:stop])
        simulator.gate("S", None if primed else [(image, 0, 0) for image in range(stop - start)])
        for name, unit in electrodes.items():
            if name == "A":  # the last, for it votes a step later
                simulator.step()
                simulator.release("A")
            read[name].append(simulator.probe(name, "field" if name in _SUMS else "output")[(slice(None), *unit)])
    return {name: np.concatenate(each).astype(float) for name, each in read.items()}


def place_electrodes(model: Model, cue: int, objects: np.ndarray) -> Electrodes:
    """On the path of one edge pair of the cue's model: the one that is most often at its very place on the objects."""
    recalled, pairs = model.cued(model.labels[cue]).active("M")[:, 1:], features(model.settings.plain_edges)
    recalled = recalled[[pairs[alpha].second is not None for alpha in recalled[:, 2]]]
    if not len(recalled):
        raise SettingError(f"the model of {model.labels[cue]} has no edge pair to record from; train it for longer")
    places = grid_points(model.framing.grid, model.settings.model_stride)[tuple(recalled[:, :2].T)] + _SIDE // 2
    (simulator := model.simulator()).show(objects)
    rates = [simulator.probe("F")[:, alpha, y, x].mean() for alpha, (y, x) in zip(recalled[:, 2], places, strict=True)]
    unit, place = recalled[np.argmax(rates)].tolist(), places[np.argmax(rates)].tolist()
    pair, centre = pairs[unit[2]], (_SIDE // 2,) * 2
    distances = abs(grid_points(model.framing.grid, model.settings.stride) + _SIDE // 2 - place).sum(axis=2)
    copy = (*map(int, np.unravel_index(distances.argmin(), distances.shape)), unit[2])
    early = {"E": (pair.edge, *place), "C": (pair.second, pair.region, *place), "F": (unit[2], *place)}
    later = {"M": tuple(unit), "Q": (*unit, *centre), "S": centre, "U": (*copy, *centre), "W": copy}
    return early | later | {"A": (int(model.subsets[cue, 0]),)}


def placed(images: np.ndarray, shift: int = 0) -> np.ndarray:
    stimuli = np.zeros((len(images), _SIDE, _SIDE), np.uint8)
    for stimulus, image in zip(stimuli, images, strict=True):
        common.paste(stimulus, image, (_SIDE // 2, _SIDE // 2 + shift))
    return stimuli


def edges(angle: float, through: tuple[int, ...], repeats: int, random: np.random.Generator) -> np.ndarray:
    """Soft, slightly noisy edges within a pixel of a place, darker in the direction of `angle`; 0 is to the right."""
    rows, columns = np.indices((_SIDE, _SIDE)) - np.reshape(through, (2, 1, 1))
    along = columns * np.cos(np.radians(angle)) - rows * np.sin(np.radians(angle))
    levels = 128 - 100 * np.tanh(along - random.uniform(-1, 1, (repeats, 1, 1)))
    return (levels + random.uniform(-2, 2, levels.shape)).astype(np.uint8)


def receptive_fields(model: Model, electrodes: Electrodes, cue: int, settings: Settings) -> dict[str, np.ndarray]:
    """Reverse correlation with blotchy textures, in standard errors."""
    noise = randomness(settings.seed, "textures").standard_normal((settings.textures, _SIDE, _SIDE), np.float32)
    smooth = gaussian_filter(noise, (0, 1.2, 1.2), mode="wrap")
    textures = (255 * np.clip(smooth / smooth.std(), 0, 1)).astype(np.uint8)
    pixels = (textures - textures.mean(axis=0, dtype=np.float32)) / textures.std(axis=0, dtype=np.float32)
    return {
        name: np.tensordot(((each - each.mean()) / (each.std() or 1)).astype(np.float32), pixels, 1) / len(each) ** 0.5
        for name, each in record(model, electrodes, cue, textures, primed=True).items()
    }


def plot(fields: dict[str, np.ndarray], curves: dict[str, np.ndarray], model: Model, title: str) -> Figure:
    """`curves` are (primed or not, point, layer)."""
    whole = figure(13, 1.65 * len(fields) + 0.6)
    whole.suptitle(title, parse_math=False)
    rows = whole.subplots(len(fields), 4, width_ratios=[1, 2, 2, 2], sharex="col")
    along = {
        "edge direction, degrees": _ANGLES,
        "shift of the object, pixels": _SHIFTS,
        "class": range(len(model.labels)),
    }
    for number, ((name, field), (first, *others)) in enumerate(zip(fields.items(), rows, strict=True)):
        most = max(float(abs(field).max()), 2 * _SIGNIFICANT)
        first.imshow(field, cmap="RdBu_r", vmin=-most, vmax=most)
        first.set(xticks=[], yticks=[], ylabel=f"{name}\n{AREAS[name]}")
        others[0].set_ylabel("field" if name in _SUMS else "share on")
        for ax, values, points in zip(others, curves.values(), along.values(), strict=True):
            ax.plot(points, values[0, :, number], ".-", color=BLUE, label="primed")
            ax.plot(points, values[1, :, number], "--", color=GREY, label="unprimed")
            ax.set_ylim((None, None) if name in _SUMS else (-0.08, 1.08))
    rows[0, 0].set_title("receptive field")
    for ax, label in zip(rows[-1, 1:], along, strict=True):
        ax.set_xlabel(label)
    name_ticks(rows[-1, -1].xaxis, model.labels)
    rows[0, 1].legend()
    return whole


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split()
    for preset in settings.presets:
        model, random = settings.detector(preset, train), randomness(settings.seed, "edges")
        if model.settings.complexity:
            raise SettingError("the electrodes follow an edge pair, so the network can have no complexity")
        cue = model.members(settings.cue or model.labels[0])[0]
        classes = common.class_numbers(model, test)
        examples = [np.asarray(test.images)[classes == c][: settings.repeats] for c in range(len(model.labels))]
        electrodes = place_electrodes(model, cue, placed(examples[cue]))
        series = {
            "direction": [edges(angle, electrodes["E"][1:], settings.repeats, random) for angle in _ANGLES.tolist()],
            "shift": [placed(examples[cue], shift) for shift in _SHIFTS.tolist()],
            "class": list(map(placed, examples)),
        }
        curves = {}
        for kind, stacks in progress(list(series.items()), "Recording"):
            both = (record(model, electrodes, cue, np.concatenate(stacks), each) for each in (True, False))
            parts = np.split(
                np.array([list(each.values()) for each in both]), np.cumsum(list(map(len, stacks)))[:-1], 2
            )
            curves[kind] = np.stack([part.mean(axis=2) for part in parts], axis=1)
        fields = receptive_fields(model, electrodes, cue, settings)
        for number, (name, field) in enumerate(fields.items()):
            report.figure(f"{preset}-{name}-field-pixels", int(np.sum(abs(field) > _SIGNIFICANT)))
            for primed, response in zip(("primed", "unprimed"), curves["class"][:, cue, number], strict=True):
                report.figure(f"{preset}-{name}-{primed}", response)
        report.plot(
            preset, plot(fields, curves, model, f"{preset}: a unit of each layer, under the cue {model.labels[cue]}")
        )
