"""How well models trained on MNIST read pictures of digits as people make them.

Held-out digits are drawn again in each of the `WAYS`, at a random size and place, and classified with no settings.
"""

import argparse
import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from skimage.morphology import skeletonize

import neuronet
from neuronet.data.images import load_image

Random = np.random.Generator


def figure(digit: np.ndarray) -> Image.Image:
    image = Image.fromarray(digit)
    return image.crop(image.getbbox())


def sized(image: Image.Image, height: float) -> Image.Image:
    factor = height / max(image.size)
    return image.resize([max(round(side * factor), 1) for side in image.size], Image.Resampling.BICUBIC)


def pen(digit: np.ndarray, height: int, width: int) -> Image.Image:
    """The digit's middle line, drawn `width` pixels wide."""
    line = skeletonize(np.asarray(sized(Image.fromarray(digit), 140)) > 100)
    canvas = Image.new("L", (2 * round(1.4 * height),) * 2)
    draw = ImageDraw.Draw(canvas)
    step, radius = 2 * height / 100, width - 0.5
    points = set(map(tuple, np.argwhere(line).tolist()))
    for y, x in points:
        draw.circle((x * step, y * step), radius, 255)
        for down, right in ((0, 1), (1, -1), (1, 0), (1, 1)):
            if (y + down, x + right) in points:
                draw.line(np.multiply((x, y, x + right, y + down), step).tolist(), 255, 2 * width)
    return figure(np.asarray(canvas.reduce(2)))


def page(ink: Image.Image, shape: tuple[int, int], random: Random, margin: float = 0.04) -> np.ndarray:
    """The share of ink at each pixel of a page, with the figure anywhere on it."""
    canvas, edge = Image.new("L", shape[::-1]), round(margin * min(shape))
    canvas.paste(ink, [random.integers(edge, a - b - edge + 1) for a, b in zip(canvas.size, ink.size, strict=True)])
    return np.asarray(canvas, np.float32) / 255


def bold(digit: np.ndarray, random: Random) -> np.ndarray:
    return page(sized(figure(digit), random.uniform(30, 200)), (240, 320), random)


def written(digit: np.ndarray, random: Random) -> np.ndarray:
    return page(pen(digit, random.integers(90, 300), random.integers(3, 9)), (480, 640), random)


def slope(shape: tuple[int, ...], random: Random) -> np.ndarray:
    """Signed distance from a random line through the page, in its heights."""
    y, x = (np.linspace(-0.5, 0.5, side, dtype=np.float32) * side / shape[0] for side in shape)
    angle = random.uniform(0, 2 * np.pi)
    return y[:, None] * float(np.sin(angle)) + x * float(np.cos(angle)) + random.uniform(-0.3, 0.3)


def lamp(shape: tuple[int, ...], random: Random) -> np.ndarray:
    """Light that falls to half, away from a bright spot."""
    squares = slope(shape, random) ** 2 + slope(shape, random) ** 2
    return 1 - 0.5 * squares / squares.max()


def photo(
    ink: np.ndarray, paper: np.ndarray | float, random: Random, noise: float = 3, quality: int = 80
) -> np.ndarray:
    levels = paper * (1 - 0.75 * ink) + noise * random.standard_normal(ink.shape, np.float32)
    Image.fromarray(levels.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "jpeg", quality=quality)
    return load_image(Image.open(file))


def scan(ink: np.ndarray) -> np.ndarray:
    return np.rint(255 - 255 * ink).astype(np.uint8)


def shadow(digit: np.ndarray, random: Random) -> np.ndarray:
    ink = written(digit, random)
    return photo(ink, 165 + 45 * np.tanh(25 * slope(ink.shape, random)), random)


def dirty(digit: np.ndarray, random: Random) -> np.ndarray:
    image = Image.fromarray(scan(written(digit, random)))
    for x, y in random.random((25, 2)) * image.size:
        ImageDraw.Draw(image).circle((x, y), random.uniform(0.5, 2.5), 0)
    return np.asarray(image)


def on_table(digit: np.ndarray, random: Random) -> np.ndarray:
    sheet = photo(page(pen(digit, random.integers(90, 200), 5), (360, 420), random, 0.12), 215, random)
    table = Image.new("L", (640, 480), int(random.integers(30, 110)))
    mask = Image.new("L", sheet.shape[::-1], 255).rotate(angle := random.uniform(-6, 6), expand=True)
    table.paste(Image.fromarray(sheet).rotate(angle, expand=True), (random.integers(-60, 180), 40), mask)
    return np.asarray(table.filter(ImageFilter.BoxBlur(1)))


def ruled(digit: np.ndarray, random: Random) -> np.ndarray:
    ink = written(digit, random)
    rows = np.arange(480)[:, None] + random.uniform(-0.05, 0.05) * np.arange(640) + random.uniform(0, 60)
    return photo(ink, np.where(rows % 60 < 2, 165, 215), random)


def transparent(digit: np.ndarray, random: Random) -> np.ndarray:
    alpha = 255 - scan(page(pen(digit, random.integers(80, 230), random.integers(4, 20)), (280, 280), random))
    return load_image(np.dstack([np.zeros_like(alpha)] * 3 + [alpha]))


WAYS: dict[str, Callable[[np.ndarray, Random], np.ndarray]] = {
    "as it is in MNIST": lambda d, r: d,
    "inverted": lambda d, r: 255 - d,
    "28x28, 12 to 26 pixels high, off centre": lambda d, r: scan(
        page(sized(figure(d), r.uniform(12, 26)), (28, 28), r)
    ),
    "30 to 200 pixels high, off centre": lambda d, r: scan(bold(d, r)),
    "cropped to the ink": lambda d, r: 255 - np.asarray(sized(figure(d), r.uniform(24, 200))),
    "drawn on a transparent ground": transparent,
    "thin pen on a page of 1500x2000": lambda d, r: scan(page(pen(d, r.integers(100, 700), 2), (1500, 2000), r)),
    "faint pencil on grey paper": lambda d, r: photo(0.25 * written(d, r), 150, r),
    "noise, and JPEG of quality 20": lambda d, r: photo(written(d, r), 190, r, noise=12, quality=20),
    "under a lamp": lambda d, r: photo(written(d, r), 230 * lamp((480, 640), r), r),
    "a shadow across the page": shadow,
    "specks of dirt": dirty,
    "ruled paper": ruled,
    "a sheet on a dark table": on_table,
    "chalk on a board": lambda d, r: 255 - photo(written(d, r), 220 * lamp((480, 640), r), r),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", help="model files, from `neuronet train classifier mnist`")
    parser.add_argument("--digits", type=int, default=500)
    options = parser.parse_args()
    models, test = [neuronet.load(each) for each in options.models], neuronet.load_data("mnist:test")
    digits, labels = test.images[: options.digits], test.labels[: options.digits]
    print("| Picture |", " | ".join(options.models), "|")
    for name, way in WAYS.items():
        random = np.random.default_rng(0)
        right = np.zeros(len(models))
        for start in range(0, len(digits), 50):  # large pages would fill the memory
            pictures = [way(digit, random) for digit in digits[start : start + 50]]
            right += [np.sum(model.classify(pictures).labels == labels[start : start + 50]) for model in models]
        print(f"| {name} |", " | ".join(f"{100 * each / len(digits):.1f}" for each in right), "|", flush=True)


if __name__ == "__main__":
    main()
