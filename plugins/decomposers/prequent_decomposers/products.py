"""Small matrix products inside a kernel.

At these sizes BLAS spends much of its time repacking, and numba's own loops keep no sums in
registers. So the innermost loop is written with LLVM's vectors, which suit any processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from prequent import Floats
from prequent_kernels import routine

ROWS, COLUMNS = 6, 16
"""Of the patch of the result that stays in registers."""


@routine
def multiply(left: Floats, right: Floats, first: int, result: Floats, at: int) -> None:
    """Write `left @ right[first:]` from the row `at` on. Columns come in multiples of `COLUMNS`."""
    for row in range(0, len(left), ROWS):
        for column in range(0, right.shape[1], COLUMNS):
            _patch(left, right, result, (row, column, first, at))


@intrinsic  # type: ignore[untyped-decorator]
def _patch(_: Any, left: Any, right: Any, result: Any, places: Any) -> Any:
    return types.void(left, right, result, places), _emit


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    kinds, vector = signature.args[:3], ir.VectorType(ir.DoubleType(), COLUMNS)
    arrays = [
        context.make_array(kind)(context, builder, each)
        for kind, each in zip(kinds, arguments, strict=False)
    ]
    row, column, first, at = cgutils.unpack_tuple(builder, arguments[3])
    height, depth = cgutils.unpack_tuple(builder, arrays[0].shape)

    def cell(which: int, *index: Any) -> Any:
        return cgutils.get_item_pointer(context, builder, kinds[which], arrays[which], index)

    def cells(which: int, row: Any) -> Any:
        return builder.bitcast(cell(which, row, column), vector.as_pointer())

    # Past the last row, the patch repeats it.
    last = builder.sub(height, height.type(1))
    rows = [builder.add(row, row.type(each)) for each in range(ROWS)]
    rows = [builder.select(builder.icmp_signed("<", each, last), each, last) for each in rows]
    sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
    zeros = ir.VectorType(ir.IntType(32), COLUMNS)(None)
    with cgutils.for_range(builder, depth) as loop:
        values = builder.load(cells(1, builder.add(first, loop.index)), align=8)
        for each, total in zip(rows, sums, strict=True):
            factor = builder.load(cell(0, each, loop.index))
            factors = builder.insert_element(vector(None), factor, ir.IntType(32)(0))
            terms = builder.fmul(builder.shuffle_vector(factors, factors, zeros), values)
            builder.store(builder.fadd(builder.load(total), terms), total)
    for each, total in zip(rows, sums, strict=True):
        builder.store(builder.load(total), cells(2, builder.add(at, each)), align=8)
