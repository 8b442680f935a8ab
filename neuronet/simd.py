"""Vectors for numba kernels: 64 lanes of bytes (or wider numbers), or 8 words of 64 bits.

LLVM maps them to whatever registers the processor has, so a kernel gives the same bits everywhere. Lanes are unsigned
and wrap around. `load` and `store` take a flat, contiguous array and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class Vector(types.Type):
    def __init__(self, bits: int, lanes: int | None = None) -> None:
        self.bits = bits
        self.lanes = lanes or (8 if bits == 64 else 64)
        self.llvm = ir.VectorType(ir.IntType(bits), self.lanes)
        super().__init__(f"Vector({bits}, {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def aligned_zeros(count: int, dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype)


def _filled(builder: Any, vector: Vector, value: Any) -> Any:
    if value.type.width > vector.bits:
        value = builder.trunc(value, vector.llvm.element)
    elif value.type.width < vector.bits:
        value = builder.sext(value, vector.llvm.element)
    first = builder.insert_element(vector.llvm(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.lanes)(None))


def _lanewise(function: Callable[..., Any], emit: Callable[..., Any], gives_mask: bool = False) -> None:
    """Define `function(vector, vector or integer)`."""

    @type_callable(function)
    def _(context: Any) -> Any:
        return lambda a, b: (types.uint64 if gives_mask else a) if isinstance(a, Vector) else None

    @lower_builtin(function, Vector, Vector)
    @lower_builtin(function, Vector, types.Integer)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, other = signature.args
        result = emit(builder, values[0], values[1] if other == vector else _filled(builder, vector, values[1]))
        return builder.zext(builder.bitcast(result, ir.IntType(vector.lanes)), ir.IntType(64)) if gives_mask else result


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        full_name = f"llvm.{name}.v{a.type.count}i{a.type.element.width}"
        function = get_or_insert_function(builder.module, ir.FunctionType(a.type, [a.type, a.type]), full_name)
        return builder.call(function, [a, b])

    return emit


def _named(name: str, emit: Callable[..., Any], gives_mask: bool = False) -> Callable[..., Any]:
    def function(a: Any, b: Any) -> Any:
        raise TypeError(f"{name} works only inside a kernel")

    _lanewise(function, emit, gives_mask)
    return function


_lanewise(operator.and_, ir.IRBuilder.and_)
_lanewise(operator.or_, ir.IRBuilder.or_)
_lanewise(operator.xor, ir.IRBuilder.xor)
_lanewise(operator.add, ir.IRBuilder.add)
_lanewise(operator.sub, ir.IRBuilder.sub)
_lanewise(operator.mul, ir.IRBuilder.mul)
_lanewise(operator.lshift, ir.IRBuilder.shl)
_lanewise(operator.rshift, ir.IRBuilder.lshr)

least = _named("least", _llvm("umin"))
excess = _named("excess", _llvm("usub.sat"))  # max(a - b, 0)
# These two give a word with a bit for each lane.
above = _named("above", lambda builder, a, b: builder.icmp_unsigned(">", a, b), gives_mask=True)
above_signed = _named("above_signed", lambda builder, a, b: builder.icmp_signed(">", a, b), gives_mask=True)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, vector: Vector) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), vector.llvm.as_pointer())


def _loader(lanes: int | None) -> Any:
    @intrinsic
    def load(typing: Any, array: Any, index: Any) -> Any:
        vector = Vector(array.dtype.bitwidth, lanes)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, array, values[0], values[1], vector), align=1)

        return vector(array, types.intp), emit

    return load


load = _loader(None)  # the vector that starts at array[index]
load8, load32 = _loader(8), _loader(32)  # the same with fewer lanes


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values[0], values[1], vector), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic
def filled(typing: Any, value: Any) -> Any:
    """A vector with `value` in every lane, as wide as the value's type."""
    vector = Vector(value.bitwidth)
    return vector(value), lambda context, builder, signature, values: _filled(builder, vector, values[0])


@intrinsic
def widened(typing: Any, vector: Any, like: Any) -> Any:
    """The same numbers in lanes as wide as those of `like`."""
    return like(vector, like), lambda context, builder, signature, values: builder.zext(values[0], like.llvm)


@intrinsic
def chosen(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """Lane i of `yes` where bit i of `mask` is set, else of `no`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.bitcast(values[0], ir.VectorType(ir.IntType(1), 64)), values[1], values[2])

    return yes(types.uint64, yes, no), emit


@intrinsic
def ones_in(typing: Any, word: Any) -> Any:
    """The number of set bits."""
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def trailing_zeros(typing: Any, word: Any) -> Any:
    """The place of the lowest set bit."""
    return word(word), lambda context, builder, signature, values: builder.cttz(values[0], ir.IntType(1)(0))


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to fetch the cache line of `array[index]`. Any index is harmless."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, word = _address(context, builder, array, values[0], values[1], Vector(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        builder.call(get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *map(word, (0, 3, 1))])

    return types.void(array, types.intp), emit
