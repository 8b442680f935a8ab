"""The activity of a layer that does not simply follow its field: one that is asynchronous, noisy or lesioned.

Both back ends give the node's `drive`, which is what the threshold or a clamp alone would make of it. Dead units then
drop out, the selection and the update act, and noise comes last.
"""

import numpy as np

from neuronet.engine.chance import lots, unit_lots
from neuronet.engine.nodes import Node, units_by_row
from neuronet.engine.updates import Restless
lazy from neuronet.engine.backend import Backend

NO_UNITS = np.zeros((0, 4), np.int64)


def _numbers(node: Node, units: np.ndarray) -> np.ndarray:
    """One number for each unit, in the order of the rows."""
    _, index, row, column = units.T
    rows, columns = node.trials.shapes.max(axis=0)
    return ((units[:, 0] * node.stage.layer.size + index) * rows + row) * columns + column


def _toggled(node: Node, units: np.ndarray, changes: np.ndarray) -> np.ndarray:
    both = np.concatenate([units, changes])
    _, first, counts = np.unique(_numbers(node, both), return_index=True, return_counts=True)
    return both[first[counts == 1]]


def _wanted(backend: Backend, node: Node) -> tuple[np.ndarray, np.ndarray]:
    """The living units that their fields and the selection would turn on, with those fields."""
    assert node.drive is not None
    units = units_by_row(np.column_stack(backend.with_fields(node.drive)), node.drive.trials, node.trials)
    if node.stage.damage:
        units = units[~node.stage.damage.dead(units)]
    units, fields = np.ascontiguousarray(units[:, :4]), units[:, 4].copy()
    select = node.stage.layer.select
    kept = slice(None) if select is None else select.keep(units, fields, node.stage.key)
    return units[kept], fields[kept]


def _updated(backend: Backend, node: Node, wanted: np.ndarray, fields: np.ndarray) -> np.ndarray:
    update, before = node.stage.layer.update, node.before
    assert update is not None
    held = NO_UNITS if before is None else units_by_row(backend.active(before), before.trials, node.trials)
    numbers = _numbers(node, wanted), _numbers(node, held)
    rising, falling = ~np.isin(*numbers), ~np.isin(*numbers[::-1])
    units = np.concatenate([wanted[rising], held[falling]])
    node.restless = bool(len(units))
    tickets = unit_lots(node.stage.key, units)
    if node.draws is not None and update.afresh:
        tickets = lots(node.stage.key, tickets.view(np.int64) ^ node.draws[units[:, 0]])
    strengths = np.pad(fields[rising], (0, int(falling.sum())))
    changing = update.changing(Restless(units[:, 0], np.arange(len(units)) < rising.sum(), strengths, tickets))
    return _toggled(node, held, units[changing])


def noise_in(node: Node) -> np.ndarray:
    """The units that noise reverses."""
    damage, draws = node.stage.damage, node.draws
    if damage is None or draws is None or not damage.noises:
        return NO_UNITS
    each = [damage.flipped(draws[[row]], node.extent(row)) for row in range(len(node.trials))]
    return np.concatenate([NO_UNITS, *(np.insert(units, 0, row, axis=1) for row, units in enumerate(each))])


def outcome(backend: Backend, node: Node) -> np.ndarray:
    """The active units of a node that has a `drive`."""
    drive, damage = node.drive, node.stage.damage
    assert drive is not None
    if damage and damage.total:
        return NO_UNITS
    if node.competes:
        units, fields = _wanted(backend, node)
        if node.stage.layer.update is not None:
            units = _updated(backend, node, units, fields)
    else:
        units = units_by_row(backend.active(drive), drive.trials, node.trials)
    if damage:
        units = _toggled(node, units, noise_in(node)) if damage.noises else units
        units = units[~damage.dead(units)]
    return units
