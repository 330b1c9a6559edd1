"""Shares the parts of some steps among threads, which stay in compiled code throughout.

A thread that slept between phases would often wake on the core of the one that woke it, and then
gain nothing. So each takes the next part that is left, and yields until that part may begin.
"""

import sys
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic

from keras_hyperbolic.training.fused.rows import compiled, link_repeats

GRADIENTS, UPDATE, END = range(3)
_TAKEN, _DONE, _DISTINCT = range(3)
_yield = numba.types.ExternalFunction(
    "SwitchToThread" if sys.platform == "win32" else "sched_yield", numba.int32()
)


class Work(NamedTuple):
    """Some steps. The first four arrays have a row for each, and the others serve one at a time."""

    ids: np.ndarray
    extra: np.ndarray
    rates: np.ndarray
    losses: np.ndarray
    gradients: np.ndarray
    """`[examples, places, width]`."""
    first: np.ndarray
    later: np.ndarray
    distinct: np.ndarray
    counters: np.ndarray
    """Three zeros."""
    parts: int


def _atomic_add(_: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Adds to a counter atomically, and returns what it was."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        start = context.make_array(counters)(context, builder, values[0]).data
        return builder.atomic_rmw("add", builder.gep(start, [values[1]]), values[2], "seq_cst")

    return numba.int64(counters, numba.int64, numba.int64), generate


_add: Any = intrinsic(_atomic_add)


@compiled
def next_part(w: Work, last: int) -> tuple[int, int, slice]:
    """The phase, the step, and the examples or distinct ids that this thread takes next.

    `last` is the phase of the part that it has just done, or `END` at the start.
    """
    _add(w.counters, _DONE, last != END)
    while True:
        ticket = _add(w.counters, _TAKEN, 1)
        step, part = divmod(ticket, 2 * w.parts + 1)
        if step >= len(w.ids):
            return END, step, slice(0, 0)
        phase = UPDATE if part > w.parts else GRADIENTS
        part -= phase * (w.parts + 1)
        while _add(w.counters, _DONE, 0) < ticket - part:
            _yield()
        if phase == UPDATE or part < w.parts:
            size = w.counters[_DISTINCT] if phase == UPDATE else w.ids.shape[1]
            return phase, step, slice(part * size // w.parts, (part + 1) * size // w.parts)
        w.counters[_DISTINCT] = link_repeats(w.ids[step].ravel(), w.first, w.later, w.distinct)
        _add(w.counters, _DONE, 1)
