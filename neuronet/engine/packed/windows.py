"""Windows of maps as the activity of a module. Only strips that hold a window are computed."""

from collections.abc import Callable
from functools import partial

import numpy as np

from neuronet.engine.nodes import Node
from neuronet.engine.packed import conjunctions
from neuronet.engine.packed.canvas import Canvas, Patch, patches, scratch
from neuronet.engine.packed.circuit import shifted
from neuronet.engine.packed.lowering import Lowering, Program, Upstream
from neuronet.engine.packed.maps import Job, MapRunner
from neuronet.engine.packed.reading import BLOCK, gather
from neuronet.engine.wiring import Window

# A program, the first and last row that it must compute relative to an area, and what reads windows off its canvas.
Plan = tuple[Program, int, int, Callable[..., None]]
_GATES_A_WINDOW = 1_000_000  # what reading one costs, in gates times pixels


def _spread(lowering: Lowering, node: Node, window: Window, count: int) -> Plan:
    """The general way: the circuit applies the region to every map, and the points are picked out."""
    region, points = window.regions[0], window.points
    reach = int(abs(region[:, 1]).max())
    # Even a one-pixel region is read outside the image, so its map must be empty there.
    cleaned = (lowering.circuit.cleaned(lowering.output(node, index)) for index in range(node.stage.layer.size))
    terms = [[(1, [shifted(wire, *move) for move in region.tolist()])] for wire in cleaned]
    program = lowering.program([lowering.circuit.above(term, count) for term in terms], sideways=reach)
    highest, lowest, order = int(points[:, 0].min()), int(points[:, 0].max()), np.argsort(points[:, 1])
    by_column = np.column_stack([points[order], order])

    def read(canvas: Canvas, areas: np.ndarray, out: np.ndarray) -> None:
        turned = scratch("turned", (canvas.stride >> 3) * -(-len(canvas.outputs) // 64) * BLOCK, np.uint64)
        span = highest, lowest - highest + int((areas[:, 3] - areas[:, 2]).max())
        given = canvas.words, canvas.frame, canvas.outputs, program.tape.offset
        gather(*given, reach, by_column, span, areas, turned, out)

    return program, highest, lowest, read


def factored(lowering: Lowering, node: Node, window: Window) -> Plan | None:
    """The way of `conjunctions`, if the maps allow it and the regions leave few pixels of the window out."""
    region, points, maps = window.regions[0], window.points, node.stage.layer.size
    corner = points.min(axis=0) + region.min(axis=0)
    (top, left), (tall, wide) = corner.tolist(), (points.max(axis=0) + region.max(axis=0) - corner + 1).tolist()
    if maps > conjunctions.MOST_MAPS or tall * wide > 16 * len(points) * len(region):
        return None
    each = [lowering.factors(node, index) for index in range(maps)]
    numbers = {wire: number for number, wire in enumerate(dict.fromkeys(wire for wires in each for wire in wires))}
    if len(numbers) > conjunctions.MOST_FACTORS:
        return None
    table = conjunctions.tables([[numbers[wire] for wire in wires] for wires in each])
    pools = conjunctions.pooling(points - corner, region, wide)

    def read(canvas: Canvas, areas: np.ndarray, out: np.ndarray) -> None:
        lines = scratch("turned", 8 * (tall * wide + len(pools[0])) + BLOCK, np.uint64)
        given = canvas.words, canvas.frame, canvas.outputs
        conjunctions.expand(*given, table, maps, pools, (top, left, tall, wide), areas, lines, out)

    return lowering.program(list(numbers)), top, top + tall - 1, read


def read_windows(runner: MapRunner, node: Node, window: Window, count: int, areas: np.ndarray, out: np.ndarray) -> None:
    """OR into `out` the windows of `node` in which a unit is on when its region holds more than `count` units.

    An area is (row of `out`, row of `node`, top, bottom, left, right), and stands for the window of each pixel.
    """
    one_by_one = count == 0 and bool((areas[:, 3::2] - areas[:, 2::2] == 1).all())

    def lower(lowering: Lowering) -> Plan:
        return (one_by_one and factored(lowering, node, window)) or _spread(lowering.again(), node, window, count)

    areas = areas[np.argsort(areas[:, 1], kind="stable")]
    upstream = Upstream(node, through=False)
    for rows, plan in runner.plans(upstream, np.unique(areas[:, 1]), (window, count, one_by_one), lower):
        program, highest, lowest, read = plan
        jobs: list[Job] = []
        written = []
        for patch in patches(program, node.trials, rows, lowest - highest):
            if len(mine := _areas_in(patch, areas)):
                needed = patch._replace(start=int(mine[:, 2].min()) + highest, stop=int(mine[:, 3].max()) + lowest)
                jobs.append((needed, partial(read, areas=mine, out=out)))
                written.append(mine[:, 0])
        # Two threads must not write the same row.
        shared = len(jobs) > 1 and np.bincount(np.concatenate(written)).max() > 1
        runner.run(program, upstream, jobs, threads=int(shared), extra=_GATES_A_WINDOW * len(areas))


def _areas_in(patch: Patch, areas: np.ndarray) -> np.ndarray:
    """The parts of areas, sorted by image, that lie in a patch, with the image given by its place there."""
    first, last = areas[:, 1].searchsorted((patch.trials[0], patch.trials[-1] + 1))
    mine = areas[first:last].copy()
    places = patch.trials.searchsorted(mine[:, 1])
    ours = patch.trials[places] == mine[:, 1]
    mine[:, 1], mine[:, 2], mine[:, 3] = places, np.maximum(mine[:, 2], patch.start), np.minimum(mine[:, 3], patch.stop)
    return mine[ours & (mine[:, 2] < mine[:, 3])]
