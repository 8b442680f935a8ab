"""Detections drawn over their image: on a matplotlib Axes, or into the pixels themselves."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle
from PIL import Image, ImageDraw, ImageFont

from neuronet.data.files import reading
from neuronet.data.image_files import as_viewed
from neuronet.data.images import ImageSource, load_image
from neuronet.view.style import GREEN, ORANGE, SKY, axes
from neuronet.vision.detections import Detection

CAPTIONED = 50  # the best ones; the captions of every candidate would hide the picture
_PLOTTED_SIDE = 1500  # matplotlib would make several float copies of a whole photograph


def _caption(detection: Detection) -> str:
    return f"{' '.join(detection.label.split())} {detection.score:.2f}"


def _best(detections: Sequence[Detection], count: int = CAPTIONED) -> list[Detection]:
    """Those that get a caption, the best last so that it lies on top."""
    return sorted(detections, key=lambda each: each.score)[max(len(detections) - count, 0) :]


def plot_detections(
    image: ImageSource, detections: Sequence[Detection], ax: Axes | None = None, captioned: int = CAPTIONED
) -> Axes:
    """Show the image in grey, with the box and anchors of each detection, and the label and score of the best ones."""
    pixels, alone, ax = load_image(image), ax is None, axes(ax)
    (rows, columns), small = pixels.shape, Image.fromarray(pixels).reduce(-(-max(pixels.shape) // _PLOTTED_SIDE))
    ax.imshow(np.asarray(small), cmap="gray", vmin=0, vmax=255, extent=(-0.5, columns - 0.5, rows - 0.5, -0.5))
    ax.set(xlabel="column", ylabel="row", autoscale_on=False)
    if not alone:  # a panel among others
        ax.set(xticks=[], yticks=[], xlabel="", ylabel="")
    # Boxes count from the corners of pixels, and matplotlib from their centres.
    for each in detections:
        ax.add_patch(Rectangle((each.x - 0.5, each.y - 0.5), each.width, each.height, fill=False, color=ORANGE, lw=1.5))
    ax.add_collection(LineCollection([line for each in detections for line in each.lines], colors=GREEN, lw=1))
    points = np.reshape([point for each in detections for point in each.anchors], (-1, 2))
    ax.plot(*points.T, ".", ms=4, mew=0, color=SKY)
    for each in _best(detections, captioned):
        ax.text(
            max(each.x, 0) - 0.5,
            max(each.y, 0) - 0.5,
            _caption(each),
            va="bottom" if each.y > len(pixels) / 10 else "top",
            fontsize=8,
            bbox={"facecolor": ORANGE, "linewidth": 0, "pad": 1},
            clip_on=True,
            parse_math=False,
        )
    return ax


def _is_opaque(image: Image.Image) -> bool:
    return not image.has_transparency_data or image.convert("RGBA").getchannel("A").getextrema()[0] == 255


def _picture(image: ImageSource) -> Image.Image:
    """A new RGB picture: in colour if the image is opaque and of 8 bits, or else in the grey that a detector sees."""
    if isinstance(image, str | PathLike):
        with reading(image, "an image") as file:
            return _picture(Image.open(file))
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,):
        return Image.fromarray(image)
    if isinstance(image, Image.Image) and image.mode[0] not in "IF" and _is_opaque(image):
        return as_viewed(image).convert("RGB")
    return Image.fromarray(load_image(image)).convert("RGB")


def draw_detections(image: ImageSource, detections: Sequence[Detection]) -> Image.Image:
    """The same as an RGB picture of the image's own size. Pillow draws it, so a large photograph costs little."""
    picture = _picture(image)
    pen, side = ImageDraw.Draw(picture), max(picture.size)
    # Pillow's own font has Latin letters only.
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), max(side // 70, 9))
    for each in detections:
        corners = each.x, each.y, each.x + max(each.width - 1, 0), each.y + max(each.height - 1, 0)
        pen.rectangle([round(value) for value in corners], outline=ORANGE, width=side // 600 + 1)
        for line in each.lines:
            pen.line(np.rint(line).ravel().tolist(), fill=GREEN, width=side // 1000 + 1)
        dot = int(min(max(min(each.width, each.height) / 30, 1), side // 300 + 1))
        for x, y in each.anchors:
            pen.ellipse((round(x) - dot, round(y) - dot, round(x) + dot, round(y) + dot), fill=SKY)
    for each in _best(detections):
        text = _caption(each)
        _, _, width, height = font.getbbox(text)
        x, y = round(max(min(each.x, picture.width - width - 2), 0)), round(max(each.y - height - 1, 0))
        pen.rectangle((x, y, x + width + 1, y + height), fill=ORANGE)
        pen.text((x + 1, y), text, fill="black", font=font)
    return picture
