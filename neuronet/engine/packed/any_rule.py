"""Learning by any rule. For each presentation the rule is tabulated, and a kernel looks every synapse up."""

from functools import partial

import numpy as np

from neuronet.compiled import in_threads, kernel, spans
from neuronet.engine.backend import Lesson
from neuronet.engine.build import Link
from neuronet.engine.chance import coins, keyed
from neuronet.engine.nodes import unpack
from neuronet.engine.probes import described
from neuronet.engine.synapses import Synapses

_WORTH_THREADS = 1 << 20  # synapses


def learn_by_tables(
    link: Link, synapses: Synapses, lesson: Lesson, pre: np.ndarray, post: np.ndarray, threads: int
) -> None:
    rule, rows = link.projection.rule, synapses.by_unit()[: synapses.post]
    assert rule is not None
    states, sides = np.arange(rule.top + 1), np.arange(2)[:, None]
    tables = np.zeros((len(rows), 2, rule.top + 2), np.uint8)  # by unit, pre-synaptic activity and stored byte
    pieces = spans(len(rows), -(-len(rows) // threads) if rows.size > _WORTH_THREADS else len(rows))
    synapses.changed()
    for shown, (pre_row, post_row) in enumerate(zip(lesson.pre_rows, lesson.post_rows, strict=True)):
        on, taught = unpack(pre[pre_row], synapses.pre), unpack(post[post_row], len(rows)) ^ lesson.reverse
        active = np.flatnonzero(on)
        fields = described(link.table[rows[:, active]].sum(axis=1), link.scale)
        tables[..., 1:] = rule.after(states, sides, 1 * taught[:, None, None], fields[:, None, None]) + 1
        draws = lesson.chance, synapses.learning_key, synapses.presentations + shown
        in_threads(partial(_look_up, rows, tables, on, active, *draws), pieces, threads)


@kernel
def _look_up(
    rows: np.ndarray,
    tables: np.ndarray,
    on: np.ndarray,
    active: np.ndarray,
    chance: int,
    key: int,
    presentation: int,
    span: tuple[int, int],
) -> None:
    for unit in range(span[0], span[1]):
        row, table, own = rows[unit], tables[unit], keyed(keyed(key, presentation), unit)
        all_inputs = False  # under most rules only the synapses of active inputs change
        for stored in range(table.shape[1]):
            all_inputs |= table[0, stored] != stored
        word, heads = -1, np.uint64(0)
        for k in range(len(row) if all_inputs else len(active)):
            i = k if all_inputs else active[k]
            after = table[1 if on[i] else 0, row[i]]
            if after != row[i]:
                if i >> 6 != word:
                    word, heads = i >> 6, coins(own, i >> 6, chance)
                if heads >> np.uint64(i & 63) & np.uint64(1):
                    row[i] = after
