"""Small matrix products inside a fused step.

At these sizes BLAS spends most of its time packing its operands, and LLVM does not keep a tile of
the result in registers by itself. So the tile is written in LLVM's vector types, which it maps to
whatever the CPU has.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from keras_hyperbolic.training.fused.rows import compiled

_ROWS, _COLUMNS = 6, 16  # Twelve of AVX2's sixteen registers.
_FEATURES = numba.config.CPU_FEATURES or get_host_cpu_features()  # type: ignore[attr-defined]
_WIDE = 32 if "+avx512f" in _FEATURES else _COLUMNS  # With fewer sums, its units would wait.


@intrinsic(prefer_literal=True)
def _tile(_: Any, a: Any, b: Any, out: Any, row: Any, column: Any, width: Any) -> Any:
    """Writes the tile of `a @ b` that starts at `row` and `column`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        types, (row, column) = signature.args, values[3:5]
        arrays = [context.make_array(types[i])(context, builder, values[i]) for i in range(3)]
        vector = ir.VectorType(ir.FloatType(), width.literal_value)
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)

        def at(which: int, *indices: Any) -> Any:
            entry = cgutils.get_item_pointer(context, builder, types[which], arrays[which], indices)
            return builder.bitcast(entry, vector.as_pointer()) if which else entry

        rows = [builder.add(row, row.type(i)) for i in range(_ROWS)]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, builder.extract_value(arrays[0].shape, 1)) as loop:
            right = builder.load(at(1, loop.index, column), align=4)
            for i, total in zip(rows, sums, strict=True):
                left = builder.load(at(0, i, loop.index))
                left = builder.insert_element(vector(None), left, ir.IntType(32)(0))
                left = builder.shuffle_vector(left, left, zeros)
                term = builder.fmul(left, right, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for i, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), at(2, i, column), align=4)

    return numba.void(a, b, out, numba.intp, numba.intp, width), generate


@compiled
def multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """Writes `a @ b` to the first columns of `out`. Only `a` may be a transposed view."""
    rows, columns = a.shape[0], b.shape[1]
    if rows >= _ROWS and columns >= _COLUMNS:
        for i in range(0, rows, _ROWS):  # The last tile overlaps the one before it.
            row, rest = min(i, rows - _ROWS), columns - columns % _WIDE
            for j in range(0, rest, _WIDE):
                _tile(a, b, out, row, j, _WIDE)  # type: ignore[call-arg]
            for j in range(rest, columns, _COLUMNS):
                column = min(j, columns - _COLUMNS)
                _tile(a, b, out, row, column, _COLUMNS)  # type: ignore[call-arg]
        return
    for i in range(rows):
        for j in range(columns):
            total = np.float32(0)
            for k in range(len(b)):
                total += a[i, k] * b[k, j]
            out[i, j] = total


@compiled
def transposed(a: np.ndarray) -> np.ndarray:
    out = np.empty((a.shape[1], a.shape[0]), np.float32)
    for j in range(a.shape[1]):
        for i in range(a.shape[0]):
            out[j, i] = a[i, j]
    return out
