"""One pass of the `tuned` rule over the 60,000 MNIST digits, against PyTorch.

The peer reads only the active inputs and updates only the units inside the margin. It draws its own random numbers when
timed. With ours, on the first digits, its synapses must come out identical.
"""

import time
from collections.abc import Callable

import numpy as np
import torch
from peer import box_of, box_or, edges, threads_from_command_line

import neuronet
from neuronet.compiled import spans
from neuronet.engine.chance import odds, tosses
from neuronet.layers import c_regions
from neuronet.layers.learning import BATCH, untrained_classifier
from neuronet.layers.presets import Settings, preset
from neuronet.vision.regions import grid_points

MARGIN = 8
Draw = Callable[[torch.Tensor, int], tuple[torch.Tensor, torch.Tensor]]


def peer_windows(images: np.ndarray, settings: Settings) -> list[torch.Tensor]:
    """The active units of W for each image. The images lie along the last axis, where PyTorch vectorises."""
    e = edges(torch.from_numpy(images), settings, MARGIN).permute(0, 2, 3, 1).contiguous()
    reach, pairs = settings.spread // 2, [box_of(region) for region in c_regions.regions(settings)]
    first, size = MARGIN - reach, settings.grid + 2 * reach
    c = box_or(e.permute(0, 3, 1, 2), *pairs[0][2:]).permute(0, 2, 3, 1)
    c = torch.stack([c[:, first + top :, first + left :][:, :size, :size] for top, left, _, _ in pairs], dim=1)
    e = e[:, first : first + size, first : first + size]
    f = torch.cat([(e[:, None, None] & c).flatten(0, 2), e])
    start = int(grid_points((settings.grid,) * 2, settings.stride)[0, 0, 0]) + settings.grid // 2
    for axis in (1, 2):  # spread only where W samples
        taps = [f.movedim(axis, 0)[start + k : settings.grid + k : settings.stride] for k in range(settings.spread)]
        f = taps[0].clone()
        for tap in taps[1:]:
            f |= tap
        f = f.movedim(0, axis)
    found = f.permute(3, 1, 2, 0).flatten(1).nonzero()
    return list(found[:, 1].contiguous().split(torch.bincount(found[:, 0], minlength=len(images)).tolist()))


class Peer:
    def __init__(self, model: neuronet.Model) -> None:
        simulator, s = model.simulator(), model.settings
        assert s.wa_share == 1 and s.transfer == "steps" and (s.wa_efficacy, s.inhibition, s.a_threshold) == (2, 1, 0)
        self.settings, self.signs = s, torch.from_numpy(2 * model.patterns(np.arange(10)).astype(np.int16) - 1)
        self.states = torch.from_numpy(simulator.synapses("W", "A")[...].reshape(self.signs.shape[1], -1)).to(
            torch.int8
        )
        self.margins = torch.where(self.signs > 0, s.margin, s.depression_margin).to(torch.int16)
        self.table = torch.tensor([(k > s.low) + (k > s.high) - 1 for k in range(s.top + 1)], dtype=torch.int8)
        self.efficacies = self.table[self.states.long()].T.contiguous()  # a row for each input

    def fields(self, active: torch.Tensor) -> torch.Tensor:
        rows = self.efficacies.index_select(0, active)
        whole = len(rows) // 127 * 127  # bytes hold the sum of 127 efficacies, and bytes are fastest
        parts = rows[:whole].view(127, -1).sum(0, dtype=torch.int8).view(-1, rows.shape[1])
        return parts.sum(0, dtype=torch.int16) + rows[whole:].sum(0, dtype=torch.int8)

    def own_draw(self, units: torch.Tensor, inputs: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Only the synapses that change are drawn, which is cheaper than a coin for each."""
        return units[:, None], torch.randint(inputs, (len(units), round(inputs * self.settings.chance)))

    def present(self, active: torch.Tensor, label: int, draw: Draw) -> None:
        signs = self.signs[label]
        inside = (signs * self.fields(active) < self.margins[label]).nonzero()[:, 0]
        if len(inside):
            units, ranks = draw(inside, len(active))
            inputs = active[ranks]
            states = (self.states[units, inputs] + signs[units]).clamp_(0, self.settings.top).to(torch.int8)
            self.states[units, inputs], self.efficacies[inputs, units] = states, self.table[states.long()]


def our_pass(model: neuronet.Model, images: np.ndarray, classes: np.ndarray, threads: int) -> tuple[float, float]:
    """Seconds for pixels to W, and for learning."""
    simulator, front, learning = model.simulator(threads=threads), 0.0, 0.0
    for start, stop in spans(len(images), BATCH):
        begun = time.perf_counter()
        simulator.show(images[start:stop])
        simulator.gate("S")
        simulator.probe("W")[0, 0, 0, 0]  # works out W for the whole batch
        seen = time.perf_counter()
        simulator.clamp("A", model.patterns(classes[start:stop]))
        simulator.learn("W", "A")
        front, learning = front + seen - begun, learning + time.perf_counter() - seen
    return front, learning


def peer_pass(peer: Peer, images: np.ndarray, classes: np.ndarray) -> tuple[float, float]:
    front, learning = 0.0, 0.0
    for start, stop in spans(len(images), 64):
        begun = time.perf_counter()
        windows = peer_windows(images[start:stop], peer.settings)
        seen = time.perf_counter()
        for active, label in zip(windows, classes[start:stop].tolist(), strict=True):
            peer.present(active, label, peer.own_draw)
        front, learning = front + seen - begun, learning + time.perf_counter() - seen
    return front, learning


def check_identical(model: neuronet.Model, images: np.ndarray, classes: np.ndarray, threads: int) -> None:
    peer, key = Peer(model), model.simulator().store["W", "A"].learning_key
    our_pass(model, images, classes, threads)
    for k, active in enumerate(peer_windows(images, model.settings)):

        def our_draw(units: torch.Tensor, inputs: int, k: int = k) -> tuple[torch.Tensor, torch.Tensor]:
            unit, rank = np.repeat(units.numpy(), inputs), np.tile(np.arange(inputs), len(units))
            heads = tosses(key, k, unit, rank, odds(model.settings.chance))
            return torch.from_numpy(unit[heads]), torch.from_numpy(rank[heads])

        peer.present(active, int(classes[k]), our_draw)
    ours = model.simulator().synapses("W", "A")[...].reshape(peer.states.shape)
    assert np.array_equal(ours, peer.states.numpy()), "the two sides disagree"
    print(f"the same {ours.size:,} synaptic states after {len(images)} digits")


def main() -> None:
    threads = threads_from_command_line(__doc__)
    train, test = neuronet.load_data("mnist"), neuronet.load_data("mnist:test")
    classes, labels = train.labels.astype(int), [str(digit) for digit in range(10)]
    checked, model = (untrained_classifier(preset(), labels, train.images, classes, seed=0) for _ in range(2))
    images, peer = model.prepared(train.images), Peer(model)
    check_identical(checked, images[:500], classes[:500], threads)

    ours, theirs = our_pass(model, images, classes, threads), peer_pass(peer, images, classes)
    for name, fast, slow in zip(
        ("pixels to W", "W -> A", "whole pass"), (*ours, sum(ours)), (*theirs, sum(theirs)), strict=True
    ):
        print(f"{name}: neuronet {fast:.2f} s, PyTorch {slow:.1f} s, ratio {slow / fast:.1f}")
    some, truth = model.prepared(test.images[:2000]), test.labels[:2000].astype(int)
    fields = torch.stack(
        [peer.fields(each) for part in np.split(some, 40) for each in peer_windows(part, model.settings)]
    )
    answers = model.votes_at_centre(some).winners, (fields > 0).numpy()[:, model.subsets].sum(axis=2).argmax(axis=1)
    rates = [np.mean(each == truth) for each in answers]
    print(f"rate on 2,000 test digits after the pass: neuronet {rates[0]:.3f}, PyTorch {rates[1]:.3f}")
    assert abs(rates[0] - rates[1]) < 0.02, "the two sides learned differently"


if __name__ == "__main__":
    main()
