"""A search as a GIF: priming, S lighting up, gating, and the vote."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from neuronet.data.files import FilePath, atomic, check_writable
from neuronet.errors import SettingError
from neuronet.view.style import BLUE, OFF, figure, short
lazy from neuronet.view.activity import Activity

_PANELS = "image", "cue", "M", "Q", "S", "window", "W", "vote"
_SUMS = 6  # frames in which S lights up
_MARGINS = {"left": 0.015, "right": 0.985, "top": 0.86, "bottom": 0.06, "wspace": 0.33, "hspace": 0.36}


class Frame(NamedTuple):
    """The first `panels` of the picture, drawn from `seen`, for so many `beats`."""

    heading: str
    seen: Activity
    panels: int
    beats: float = 1


def frames(seen: Activity) -> Iterator[Frame]:
    """The simulator sums Q in one sweep; here its probed maps are added a few at a time."""
    count, last, seen = len(seen.q), seen, replace(seen, detections=[])
    yield Frame(f"Step 1: the cue “{short(seen.cue)}” is clamped in A", seen, 2)
    yield Frame("A evokes its model in M", seen, 3)
    yield Frame("M primes a map of Q for each feature", seen, 4)
    for some in np.unique(np.linspace(0, count, _SUMS + 1).astype(int)):
        partial = replace(seen, s_field=seen.q[:some].sum(axis=0), selected=seen.selected[:0])
        yield Frame(f"S sums the primed maps: {some} of {count}", partial, 5, 0.3)
    yield Frame(f"S turns on at the peaks that reach τ = {seen.tau}", seen, 5)
    where = "one of them, y, is gated" if len(seen.selected) else "S is silent, so its highest field is gated"
    yield Frame(f"Step 2: {where}", seen, 6)
    yield Frame("That window alone reaches W", seen, 7)
    vote = f"votes for “{short(seen.named)}”" if seen.votes.any() else "no unit turns on"
    yield Frame(f"A is released, and {vote}", last, 8, 2.5)


def _picture(frame: Frame) -> Image.Image:
    plot = figure(11, 5.2)
    plot.set_layout_engine("none")  # so that nothing moves between frames
    plot.text(0.015, 0.95, frame.heading, fontsize=13, color=BLUE, fontweight="bold", parse_math=False)
    for number, ax in enumerate(plot.subplots(2, 4, gridspec_kw=_MARGINS).flat):
        if number >= frame.panels:
            ax.set(xticks=[], yticks=[])
            ax.spines[:].set_color(OFF)
            continue
        frame.seen.panel(_PANELS[number], ax)
        if _PANELS[number] == "S" and frame.panels > number + 1:
            frame.seen.outline(ax, "y")
    canvas = FigureCanvasAgg(plot)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def animate(seen: Activity, path: FilePath, seconds: float = 1.4) -> None:
    """Write a GIF that loops, and stays `seconds` on each stage."""
    if not 0.1 <= seconds <= 60:
        raise SettingError(f"seconds must be from 0.1 to 60, not {seconds!r}")
    if not str(path).lower().endswith(".gif"):
        raise SettingError(f"{path}: an animation is a GIF, so its name must end in .gif")
    check_writable(path)
    stages = list(frames(seen))
    pictures = [_picture(frame) for frame in stages]
    # One palette, so that colours do not flicker and each frame stores only what changed.
    palette = pictures[-1].quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    durations = [round(1000 * seconds * frame.beats) for frame in stages]
    with atomic(path) as file:
        first.save(file, "gif", save_all=True, append_images=rest, duration=durations, loop=0)
