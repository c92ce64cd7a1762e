"""Low-level operations for kernels: prefetching, branchless selection and unchecked indexing."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the CPU cache. An index out of bounds is harmless."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        int32 = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, [address, int32(0), int32(3), int32(1)])  # read access, high locality, data cache

    return types.void(array, types.intp), generate_code


@intrinsic
def _select_branchless(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Select between two integers. Without the `unpredictable` metadata, LLVM emits a branch."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        instruction = builder.select(*arguments)
        instruction.set_metadata("unpredictable", builder.module.add_metadata([]))
        return instruction

    return types.int64(types.boolean, types.int64, types.int64), generate_code


# Typed as `Any` because callers omit the typing context.
prefetch: Any = _prefetch
select_branchless: Any = _select_branchless
count_trailing_zeros: Any = numbers.trailing_zeros


@inline_kernel
def get_item(values: Array, index: int) -> int:
    """Return `values[index]` without numba's check for a negative index, which is measurable in inner loops."""
    return values[np.uint64(index)]
