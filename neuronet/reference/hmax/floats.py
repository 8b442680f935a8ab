"""Vectors of 16 floats for numba kernels, as `neuronet.simd` has of integers. Loads and stores check no bounds.

`+`, `-` and `*` work lane by lane, with a vector or a number on the right. A product and a sum may be rounded as one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
_LLVM = ir.VectorType(ir.FloatType(), LANES)


class Floats(types.Type):
    """numba's name for the vector."""


_FLOATS = Floats("Floats")
register_model(Floats)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LLVM))


def _vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _FLOATS:
        return value
    index = ir.IntType(32)
    first = builder.insert_element(_LLVM(ir.Undefined), context.cast(builder, value, kind, types.float32), index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))


def _arithmetic(instruction: Callable[..., Any], *functions: Callable[..., Any]) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        right = _vector(context, builder, signature.args[1], values[1])
        return instruction(builder, values[0], right, flags=["contract"])

    for function in functions:
        type_callable(function)(lambda context: lambda a, b: a if a == _FLOATS else None)
        lower_builtin(function, Floats, Floats)(emit)
        lower_builtin(function, Floats, types.Number)(emit)


_arithmetic(ir.IRBuilder.fadd, operator.add, operator.iadd)
_arithmetic(ir.IRBuilder.fsub, operator.sub)
_arithmetic(ir.IRBuilder.fmul, operator.mul)
_arithmetic(ir.IRBuilder.fdiv, operator.truediv)


def _element(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The vector that starts at `index` of a contiguous float32 array, counted as if it were flat."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _element(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _LLVM.as_pointer()), align=4)

    return _FLOATS(array, types.intp), emit


@intrinsic
def item(typing: Any, array: Any, index: Any) -> Any:
    """The one number there, without the test for a negative index that `array[index]` makes."""
    return types.float32(array, types.intp), lambda context, builder, *call: builder.load(
        _element(context, builder, *call)
    )


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _element(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(address, _LLVM.as_pointer()), align=4)

    return types.void(array, types.intp, vector), emit


@intrinsic
def filled(typing: Any, value: Any) -> Any:
    return _FLOATS(value), lambda context, builder, signature, values: _vector(context, builder, value, values[0])


@intrinsic
def if_less(typing: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where a < b, and `no` in the rest."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return _FLOATS(a, b, yes, no), emit


def _of_llvm(name: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_LLVM, [_LLVM] * len(values))
        function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, values, fastmath=["nnan"])

    return emit


root = intrinsic(lambda typing, a: (_FLOATS(a), _of_llvm("sqrt")))
magnitude = intrinsic(lambda typing, a: (_FLOATS(a), _of_llvm("fabs")))
greater = intrinsic(lambda typing, a, b: (_FLOATS(a, b), _of_llvm("maxnum")))
