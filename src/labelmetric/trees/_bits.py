"""Sets of rows or columns as the bits of 64-bit words."""

from typing import Any

from numba import int64, uint64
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
