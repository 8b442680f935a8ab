"""From a photograph at six ready scales to the active units of S, with 40 primed features, against PyTorch."""

import numpy as np
import torch
from matplotlib.cbook import get_sample_data
from peer import box_of, box_or, edges, median_seconds, threads_from_command_line
from PIL import Image

import neuronet
from neuronet.layers import c_regions, q_priming
from neuronet.vision.pairs import features
from neuronet.vision.pyramid import pyramid

MARGIN = 28  # beyond the reach of any B_z and R_k together


def photograph(rows: int, columns: int) -> np.ndarray:
    """Matplotlib's sample portrait, tiled so that a large image is as busy as a small one."""
    tile = np.asarray(Image.open(get_sample_data("grace_hopper.jpg")).convert("L").resize((320, 375)))
    return np.ascontiguousarray(np.tile(tile, (rows // 375 + 1, columns // 320 + 1))[:rows, :columns])


class Peer:
    """Computes only the maps of C and F that the model needs."""

    def __init__(self, model: neuronet.Model, label: str) -> None:
        self.settings, rows = model.settings, model.object_model(label)
        self.alphas = [features(self.settings.plain_edges)[alpha] for alpha in rows[:, 2]]
        poses = q_priming.regions(self.settings, rows[:, :2])
        self.boxes = [box_of(z + region) for z, region in zip(rows[:, :2], poses, strict=True)]
        self.pairs = [box_of(region) for region in c_regions.regions(self.settings)]

    def counts(self, image: torch.Tensor) -> torch.Tensor:
        rows, columns = image.shape
        e = edges(image, self.settings, MARGIN)
        c = box_or(e, *self.pairs[0][2:])  # the four regions are one box at four offsets
        count = torch.zeros((rows, columns), dtype=torch.uint8)
        for alpha, (top, left, height, width) in zip(self.alphas, self.boxes, strict=True):
            y, x, tall, wide = MARGIN + top, MARGIN + left, rows + height - 1, columns + width - 1
            f = e[alpha.edge, y : y + tall, x : x + wide]
            if alpha.is_pair:
                down, right = self.pairs[alpha.region][:2]
                f = f & c[alpha.second, y + down : y + down + tall, x + right : x + right + wide]
            count += box_or(f, height, width).view(torch.uint8)
        return count

    def __call__(self, levels: list[torch.Tensor]) -> list[torch.Tensor]:
        return [torch.nonzero(self.counts(level) >= self.settings.tau) for level in levels]


def compare(model: neuronet.Model, shape: tuple[int, int], threads: int, repeats: int) -> None:
    levels = pyramid(photograph(*shape), [0.75**k for k in range(6)])
    tensors, peer = [torch.from_numpy(level) for level in levels], Peer(model, "2")
    # A threshold that passes about one location in a thousand, as a working detector does.
    model.set_threshold("S", int(np.quantile(peer.counts(tensors[0]), 0.999)))
    peer.settings, simulator = model.settings, model.simulator(threads=threads)
    simulator.clamp("A", model.cue("2"))

    def ours() -> np.ndarray:
        simulator.show(levels)
        return simulator.active("S")

    theirs = np.concatenate([np.insert(found.numpy(), 0, k, axis=1) for k, found in enumerate(peer(tensors))])
    assert len(peer.alphas) == 40 and len(theirs) and np.array_equal(ours(), theirs), "the two sides disagree"
    turns = [(median_seconds(ours, 4 * repeats), median_seconds(lambda: peer(tensors), repeats)) for _ in range(5)]
    fast, slow = np.median(turns, axis=0)
    print(
        f"{shape[0]}x{shape[1]}: the same {len(theirs)} units; "
        f"neuronet {fast * 1e3:.2f} ms, PyTorch {slow * 1e3:.1f} ms, ratio {slow / fast:.1f}"
    )


def main() -> None:
    threads = threads_from_command_line(__doc__)
    symbols = neuronet.make_symbols(32, ["2", "7"])
    model = neuronet.train_detector(symbols, features=40, peak_radius=0, passes=1, rounds=0)
    compare(model, (240, 320), threads, 20)
    compare(model, (1080, 1920), threads, 3)


if __name__ == "__main__":
    main()
