"""Sets of rows or columns as the bits of 64-bit words."""

from typing import Any

from llvmlite import ir
from numba import float32, int64, uint64
from numba.core.cgutils import false_bit

from labelmetric._utils.jit import intrinsic


@intrinsic
def bit_count(context: Any, word: Any) -> Any:
    """How many bits are set."""
    return int64(uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def lowest_bit(context: Any, word: Any) -> Any:
    """The place of the lowest bit that is set."""
    return int64(uint64), lambda context, builder, signature, arguments: builder.cttz(arguments[0], false_bit)


@intrinsic
def lanes_below(context: Any, values: Any, level: Any) -> Any:
    """A bit for each of the first 64 values in float32, which says whether it is below the level."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), 64)
        start = context.make_array(values)(context, builder, arguments[0]).data
        lanes = builder.load(builder.bitcast(start, vector.as_pointer()), align=4)
        first = builder.insert_element(ir.Constant(vector, None), arguments[1], ir.IntType(32)(0))
        levels = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), 64), None))
        return builder.bitcast(builder.fcmp_ordered("<", lanes, levels), ir.IntType(64))

    return uint64(values, float32), generate
