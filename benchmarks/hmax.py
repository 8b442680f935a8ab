"""HMAX features for one image, against a direct PyTorch version: a conv2d for each filter size, and for each prototype
size and band.

The image is 140x212, like the Caltech faces; the time of neither side depends on what it shows. PyTorch gets cheap
norms, from integral images, and all its filters and |P|^2 ready made. The two sides take turns.
"""

import time

import numpy as np
import torch
import torch.nn.functional as functional
from peer import threads_from_command_line
from scipy.ndimage import gaussian_filter

from neuronet.compiled import in_threads
from neuronet.reference.hmax.prototypes import SIDES, Prototypes, cut
from neuronet.reference.hmax.s1_c1 import SIZES, STRIDES, c1, gabors

IMAGES, ROUNDS = 8, 3


def box_sums(maps: torch.Tensor, side: int) -> torch.Tensor:
    total = functional.pad(maps.double(), (1, 0, 1, 0)).cumsum(-1).cumsum(-2)
    strips = total[..., side:, :] - total[..., :-side, :]
    return (strips[..., side:] - strips[..., :-side]).float()


class Direct:
    def __init__(self, prototypes: Prototypes) -> None:
        self.filters = [torch.tensor(gabors(size)[:, None], dtype=torch.float32) for size in SIZES]
        groups = [torch.from_numpy(group).permute(0, 3, 1, 2).contiguous() for group in prototypes.groups]
        self.groups = [(-2 * group, group.square().sum((1, 2, 3))) for group in groups]

    def s1(self, images: torch.Tensor, filters: torch.Tensor) -> torch.Tensor:
        size = filters.shape[-1]
        norms = box_sums(images.square(), size).clamp_(min=1).sqrt_()
        return functional.pad(functional.conv2d(images, filters).abs_().div_(norms), [size // 2] * 4)

    def c1(self, images: torch.Tensor) -> list[torch.Tensor]:
        bands = []
        for band, stride in enumerate(STRIDES):
            both = torch.maximum(*(self.s1(images, filters) for filters in self.filters[2 * band : 2 * band + 2]))
            bands.append(functional.max_pool2d(functional.pad(both, [0, 2 * stride - 1] * 2), 2 * stride, stride))
        return bands

    def distances(self, bands: list[torch.Tensor]) -> torch.Tensor:
        found = []
        for weights, lengths in self.groups:
            side, least = weights.shape[-1], []
            for band in bands:
                padded = functional.pad(band, [(side - 1) // 2, side // 2] * 2)
                energies = box_sums(padded.square().sum(1, keepdim=True), side)
                least.append(functional.conv2d(padded, weights).add_(energies).amin((2, 3)))
            found.append(torch.stack(least).amin(0) + lengths)
        return torch.cat(found, 1)


def main() -> None:
    threads, random = threads_from_command_line(__doc__), np.random.default_rng(0)
    noise = gaussian_filter(random.normal(size=(IMAGES + 1, 140, 212)), (0, 2, 2))
    source, *images = (128 + 48 * noise / noise.std()).clip(0, 255).astype(np.uint8)
    band = c1(source, 1)
    prototypes = Prototypes([np.array([cut(band, side, random) for _ in range(250)]) for side in SIDES])
    direct, stack = Direct(prototypes), torch.from_numpy(np.array(images)[:, None]).float()

    def own(image: np.ndarray) -> np.ndarray:
        return prototypes.matches([c1(image, band) for band in range(len(STRIDES))]).distances

    sides = {
        "neuronet": lambda: np.array(in_threads(own, images, threads)),
        "PyTorch, an image at a time": lambda: torch.cat([direct.distances(direct.c1(one[None])) for one in stack]),
        "PyTorch, in one batch": lambda: direct.distances(direct.c1(stack)),
    }
    ours, seconds = sides["neuronet"](), dict.fromkeys(sides, np.inf)
    for _ in range(ROUNDS):
        for name, work in sides.items():
            start = time.perf_counter()
            values = work()
            seconds[name] = min(seconds[name], (time.perf_counter() - start) / IMAGES)
            np.testing.assert_allclose(values, ours, rtol=1e-3)  # PyTorch's sum of three terms loses about two digits
            difference = np.abs(np.asarray(values) / ours - 1).max()
    for name, each in seconds.items():
        print(f"{name:28} {1000 * each:7.1f} ms an image {each / seconds['neuronet']:5.1f}x")
    print(f"The 1,000 distances differ by at most {difference:.1e} of their values.")


if __name__ == "__main__":
    main()
