"""Detections drawn over their image: on a matplotlib Axes, or into the pixels themselves."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from PIL import Image, ImageDraw, ImageFont

from neuronet.data.images import ImageSource, load_image
from neuronet.view.style import ORANGE
from neuronet.vision.detections import Detection

CAPTIONED = 50  # the best ones; the captions of every candidate would hide the picture


def _caption(detection: Detection) -> str:
    return f"{' '.join(detection.label.split())} {detection.score:.2f}"


def _best(detections: Sequence[Detection]) -> list[Detection]:
    """Those that get a caption, the best last so that it lies on top."""
    return sorted(detections, key=lambda each: each.score)[-CAPTIONED:]


def plot_detections(image: ImageSource, detections: Sequence[Detection], ax: Axes) -> Axes:
    """Show the image in grey, with a box, a label and a score for each detection."""
    pixels = load_image(image)
    ax.imshow(pixels, cmap="gray", vmin=0, vmax=255)
    ax.set(xticks=[], yticks=[], autoscale_on=False)
    # Boxes count from the corners of pixels, and matplotlib from their centres.
    for each in detections:
        ax.add_patch(Rectangle((each.x - 0.5, each.y - 0.5), each.width, each.height, fill=False, color=ORANGE, lw=1.5))
    for each in _best(detections):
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


def draw_detections(image: ImageSource, detections: Sequence[Detection]) -> Image.Image:
    """The same as an RGB picture of the image's own size. Pillow draws it, so a large photograph costs little."""
    picture = Image.fromarray(load_image(image)).convert("RGB")
    pen, side = ImageDraw.Draw(picture), max(picture.size)
    # Pillow's own font has Latin letters only.
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), max(side // 70, 9))
    for each in detections:
        corners = each.x, each.y, each.x + max(each.width - 1, 0), each.y + max(each.height - 1, 0)
        pen.rectangle([round(value) for value in corners], outline=ORANGE, width=side // 600 + 1)
    for each in _best(detections):
        text = _caption(each)
        _, _, width, height = font.getbbox(text)
        x, y = round(max(min(each.x, picture.width - width - 2), 0)), round(max(each.y - height - 1, 0))
        pen.rectangle((x, y, x + width + 1, y + height), fill=ORANGE)
        pen.text((x + 1, y), text, fill="black", font=font)
    return picture
