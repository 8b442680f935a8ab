"""The deformable image against scikit-image's TV-L1 optical flow, on the same pairs and on one thread.

Each pair is a picture and a copy of it under a known smooth deformation of up to 3 pixels. The error is the mean
distance from that deformation, over all pixels that are 4 or more from the border. Both sides have their defaults.
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates
from skimage import data
from skimage.registration import optical_flow_tvl1
from threadpoolctl import threadpool_limits

from neuronet.data.images import load_image
from neuronet.reference.deformable.image import fit_image

PICTURES = ("camera", "astronaut", "coins", "brick", "text", "moon")
# The longer side; the width of the Gaussian that smooths the deformation, in pixels; the noise, in grey levels.
CASES = ((64, 8, 2), (128, 16, 0), (128, 16, 2), (128, 16, 10), (128, 6, 2), (200, 16, 2), (256, 32, 2), (256, 8, 2))
SIDES = {
    "linearized": lambda image, template: fit_image(image, template).displacement,
    "descent": lambda image, template: fit_image(image, template, method="descent").displacement,
    "TV-L1": lambda image, template: np.dstack(optical_flow_tvl1(image, template)[::-1]),
}


def pair(
    name: str, side: int, smoothness: float, noise: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An image, its template, and the (x, y) by which each pixel of the first is displaced in the second."""
    picture = Image.fromarray(load_image(getattr(data, name)()))
    picture.thumbnail((side, side))
    template = np.array(picture, np.float64)
    field = gaussian_filter(random.standard_normal((2, *template.shape)), (0, smoothness, smoothness))
    field *= 3 / np.hypot(*field).max()
    image = map_coordinates(template, np.indices(template.shape) + field, mode="nearest")
    noisy = (np.rint(each + random.normal(0, noise, each.shape)).clip(0, 255) for each in (image, template))
    return next(noisy).astype(np.uint8), next(noisy).astype(np.uint8), np.dstack(field[::-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    random = np.random.default_rng(parser.parse_args().seed)
    for work in SIDES.values():  # compiles the kernels
        work(*pair("camera", *CASES[0], random)[:2])
    print("side  smoothness  noise", *(f"{name:>10} error      ms" for name in SIDES), "  ratio")
    for case in CASES:
        errors, seconds = defaultdict(list), defaultdict(list)
        for picture in PICTURES:
            image, template, truth = pair(picture, *case, random)
            for name, work in SIDES.items():
                start = time.perf_counter()
                found = work(image, template)
                seconds[name].append(time.perf_counter() - start)
                errors[name].append(np.linalg.norm(found - truth, axis=2)[4:-4, 4:-4].mean())
        cells = (f"{np.mean(errors[name]):16.3f} {1000 * np.mean(seconds[name]):7.1f}" for name in SIDES)
        ratio = sum(seconds["TV-L1"]) / sum(seconds["linearized"])
        print(f"{case[0]:4} {case[1]:11} {case[2]:6}", *cells, f"{ratio:6.1f}x")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
