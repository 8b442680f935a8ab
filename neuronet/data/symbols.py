"""The book's database of 293 LaTeX symbols, made anew from the fonts that matplotlib ships."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
lazy import matplotlib

from neuronet.data.clutter import add_clutter
from neuronet.data.deformations import SIDE, random_maps
from neuronet.data.glyphs import GLYPHS
from neuronet.data.record import Dataset, numbered
from neuronet.errors import SettingError, require_whole, unknown

NAMES: tuple[str, ...] = tuple(GLYPHS)

FILL = 22  # Pixels along a prototype's longer side.
REACH = 13  # No ink lies further from the centre: the corners of a square symbol would turn out of the image.
FINE = 5  # Pixels of a drawing to one of an image; odd, so that their centres coincide.
EM = 200  # The font size at which glyphs are drawn.
PIECE = 6  # The side of a piece of clutter, as in the book.


def prototypes(names: Sequence[str] = NAMES) -> np.ndarray:
    """The undeformed symbols, light on dark and centred: a uint8 stack of shape (n, 32, 32)."""
    return np.stack([_drawing(name)[FINE // 2 :: FINE, FINE // 2 :: FINE] for name in _checked(names)])


def make_symbols(examples: int = 32, names: Sequence[str] = NAMES, seed: int = 0, clutter: int = 0) -> Dataset:
    """`examples` random deformations of each symbol, class after class, as a stack of 32x32 images.

    Each image also gets `clutter` 6x6 pieces of other symbols, drawn from all 293. The samples of a class depend on
    the seed and its name, not on which other classes are asked for.
    """
    require_whole("examples", examples, 1)
    require_whole("seed", seed, 0)
    require_whole("clutter", clutter, 0)
    names = _checked(names)
    sources = prototypes() if clutter else None
    images = np.empty((len(names), examples, SIDE, SIDE), np.uint8)
    for name, samples in zip(names, images, strict=True):
        random = np.random.default_rng([seed, *name.encode()])
        points = (random_maps(examples, random) + SIDE / 2) * FINE
        x, y = points.clip(0, SIDE * FINE - 1).astype(np.int32).swapaxes(0, 1)
        samples[:] = _drawing(name).take(y * (SIDE * FINE) + x).reshape(samples.shape)
        if sources is not None:
            others = (NAMES.index(name) + random.integers(1, len(NAMES), size=(examples, clutter))) % len(NAMES)
            add_clutter(samples, sources, others, PIECE, random)
    return numbered("symbols", images.reshape(-1, SIDE, SIDE), np.repeat(names, examples))


def _checked(names: Sequence[str]) -> list[str]:
    names = [names] if isinstance(names, str) else [str(name) for name in names]
    if not names:
        raise SettingError("names must hold at least one symbol")
    for name in names:
        if name not in GLYPHS:
            raise unknown("symbol", name, NAMES)
    return names


@cache
def _drawing(name: str) -> np.ndarray:
    """A symbol at FINE times the resolution, averaged over one image pixel, so that any point can be sampled."""
    file, character = GLYPHS[name]
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{file}.ttf")
    font = ImageFont.truetype(path, EM, layout_engine=ImageFont.Layout.BASIC)
    left, top, right, bottom = font.getbbox(character)
    # A slightly heavier pen keeps hairlines a pixel wide.
    pen = max(right - left, bottom - top) / FILL / 6
    margin = int(pen) + 2
    glyph = Image.new("L", (int(right - left) + 2 * margin, int(bottom - top) + 2 * margin))
    ImageDraw.Draw(glyph).text((margin - left, margin - top), character, 255, font, stroke_width=pen)
    glyph = glyph.crop(glyph.getbbox())

    y, x = np.nonzero(np.asarray(glyph))
    reach = np.sqrt(((x - glyph.width / 2) ** 2 + (y - glyph.height / 2) ** 2).max())
    zoom = FINE * min(FILL / max(glyph.size), REACH / reach)
    width, height = (2 * round(side * zoom / 2) for side in glyph.size)
    canvas = Image.new("L", (SIDE * FINE, SIDE * FINE))
    corner = (canvas.width - width) // 2, (canvas.height - height) // 2
    canvas.paste(glyph.resize((width, height), Image.Resampling.BOX), corner)
    return np.asarray(canvas.filter(ImageFilter.BoxBlur(FINE // 2)))
