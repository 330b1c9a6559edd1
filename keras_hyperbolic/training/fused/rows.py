"""What the fused steps share.

A step has two phases. First each thread takes some examples, and writes a gradient for each place
where an id occurs. Then each thread takes some distinct ids, sums the gradients of each in the
order of their places, and updates its row. So the result is the same for any number of threads.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from keras_hyperbolic._utils.numba import compiled

AHEAD = 6
"""By how many rows `prefetch` runs ahead."""


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], signature)
        builder.call(
            function, [builder.inttoptr(arguments[0], pointer), int32(0), int32(3), int32(1)]
        )

    return numba.void(numba.uintp), generate


@compiled
def prefetch(table: np.ndarray, row: int) -> None:
    """Asks for a row that is needed soon. Waiting for memory is otherwise half of a step."""
    start = table.ctypes.data + np.uintp(row * table.strides[0])
    for offset in range(0, table.strides[0] + 63, 64):
        _prefetch(start + np.uintp(offset))  # type: ignore[call-arg]


@compiled
def link_repeats(ids: np.ndarray, first: np.ndarray, later: np.ndarray, out: np.ndarray) -> int:
    """Chains the places of each id, writes the distinct ids to `out`, and returns their number.

    `first` has -1 for each row of the table, and gets each id's first place. `later` gets, for each
    place, the next one with the same id, or -1.
    """
    count = 0
    for place in range(len(ids) - 1, -1, -1):
        row = ids[place]
        later[place] = first[row]
        first[row] = place
        out[count] = row
        count += later[place] < 0
    return count


@compiled
def sum_repeats(
    row: int, first: np.ndarray, later: np.ndarray, gradients: np.ndarray, out: np.ndarray
) -> None:
    """Writes the sum of the gradients of `row` to `out`, and clears its entry of `first`."""
    place = first[row]
    first[row] = -1
    for i in range(len(out)):
        out[i] = gradients[place, i]
    while later[place] >= 0:
        place = later[place]
        for i in range(len(out)):
            out[i] += gradients[place, i]
