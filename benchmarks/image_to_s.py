"""From a photograph at six ready scales to the active units of S, with 40 primed features, against PyTorch."""

from functools import partial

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
GAP = 20  # between the scales of a mosaic: the reach of any B_z


def photograph(rows: int, columns: int) -> np.ndarray:
    """Matplotlib's sample portrait, tiled so that a large image is as busy as a small one."""
    tile = np.asarray(Image.open(get_sample_data("grace_hopper.jpg")).convert("L").resize((320, 375)))
    return np.ascontiguousarray(np.tile(tile, (rows // 375 + 1, columns // 320 + 1))[:rows, :columns])


class Peer:
    """Computes only the maps of C and F that the model needs."""

    def __init__(self, model: neuronet.Model, label: str) -> None:
        self.settings, rows = model.settings, model.object_model(label)
        self.alphas = [features(self.settings.plain_edges)[alpha] for alpha in rows[:, 2]]
        self.boxes = [box_of(region) for region in q_priming.spreads(self.settings, rows[:, :2])]
        self.pairs = [box_of(region) for region in c_regions.regions(self.settings)]

    def counts(self, image: torch.Tensor, inside: torch.Tensor | None = None) -> torch.Tensor:
        rows, columns = image.shape
        e = edges(image, self.settings, MARGIN)
        if inside is not None:
            e[:, MARGIN:-MARGIN, MARGIN:-MARGIN] &= inside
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

    def one_by_one(self, levels: list[torch.Tensor]) -> list[torch.Tensor]:
        return [torch.nonzero(self.counts(level) >= self.settings.tau) for level in levels]

    def as_mosaic(self, levels: list[torch.Tensor]) -> list[torch.Tensor]:
        """Six scales on one sheet, two abreast: a sixth of the calls, for some empty space."""
        places, top = [], 0
        for left, right in ((0, 4), (1, 2), (3, 5)):
            places += [(left, top, 0), (right, top, levels[left].shape[1] + GAP)]
            top += levels[left].shape[0] + GAP
        boxes = [(y, y + len(levels[k]), x, x + levels[k].shape[1]) for k, y, x in sorted(places)]
        sheet = torch.zeros((top - GAP, max(box[3] for box in boxes)), dtype=torch.uint8)
        inside = torch.zeros_like(sheet, dtype=torch.bool)
        for level, (y, bottom, x, right) in zip(levels, boxes, strict=True):
            sheet[y:bottom, x:right], inside[y + 2 : bottom - 2, x + 2 : right - 2] = level, True
        on = self.counts(sheet, inside) >= self.settings.tau
        return [torch.nonzero(on[y:bottom, x:right]) for y, bottom, x, right in boxes]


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

    ways = partial(peer.one_by_one, tensors), partial(peer.as_mosaic, tensors)
    for way in ways:
        theirs = np.concatenate([np.insert(found.numpy(), 0, k, axis=1) for k, found in enumerate(way())])
        assert len(peer.alphas) == 40 and len(theirs) and np.array_equal(ours(), theirs), "the two sides disagree"
    turns = [[median_seconds(ours, 4 * repeats), *(median_seconds(way, repeats) for way in ways)] for _ in range(5)]
    fast, apart, together = np.median(turns, axis=0)
    print(
        f"{shape[0]}x{shape[1]}: the same {len(theirs)} units; "
        f"neuronet {fast * 1e3:.2f} ms, PyTorch {apart * 1e3:.1f} ms scale by scale and {together * 1e3:.1f} ms as a "
        f"mosaic; ratio to the better {min(apart, together) / fast:.1f}"
    )


def main() -> None:
    threads = threads_from_command_line(__doc__)
    symbols = neuronet.make_symbols(32, ["2", "7"])
    model = neuronet.train_detector(symbols, features=40, peak_radius=0, passes=1, rounds=0)
    compare(model, (240, 320), threads, 20)
    compare(model, (1080, 1920), threads, 3)


if __name__ == "__main__":
    main()
