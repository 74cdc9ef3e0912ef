"""Three float32 in one vector register, for the arithmetic of boxes.

numba does not vectorise straight-line code, and a test of two turned boxes is some 400 scalar
instructions. Written on registers it is about a third of that, and compiles faster too. LLVM
lowers these operations to NEON or SSE. The fourth lane of a point or a direction is always 0.

Rays use all four lanes, each for one box or triangle: see `Four`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Protocol

from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ..base.numba_internals import cgutils
from ..base.vectors import Vec

ir = cgutils.ir  # llvmlite's, in whichever version numba brings


class Triple(Protocol):
    """What compiled code can do with one. Operators act lane by lane."""

    def __add__(self, other: Triple | float) -> Triple: ...
    def __sub__(self, other: Triple | float) -> Triple: ...
    def __mul__(self, other: Triple | float) -> Triple: ...
    def __abs__(self) -> Triple: ...
    def __getitem__(self, lane: int) -> float: ...


Matrix = tuple[Triple, Triple, Triple]
Four = Triple  # A plain number fills only three lanes, so its operands must be `broadcast`.

_FLOAT, _LANE = ir.FloatType(), ir.IntType(32)
_REGISTER = ir.VectorType(_FLOAT, 4)
_ZERO = ir.Constant(_REGISTER, [0.0] * 4)
_TripleType = type("TripleType", (types.Type,), {})
_TRIPLE = _TripleType(f"{__name__}.Triple")
_MATRIX = types.UniTuple(_TRIPLE, 3)
_FUSED = ("contract",)

register_model(_TripleType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _REGISTER))


def _shuffled(builder: Any, first: Any, second: Any, lanes: tuple[int, ...]) -> Any:
    """Lanes 0 to 3 are the first's, and 4 to 7 the second's."""
    return builder.shuffle_vector(first, second, ir.VectorType(_LANE, len(lanes))(list(lanes)))


def _called(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(_REGISTER, [_REGISTER] * len(values))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v4f32")
    return builder.call(function, values, fastmath=("nnan", "nsz"))


def _filled(builder: Any, numbers: list[Any]) -> Any:
    register = _ZERO
    for lane, number in enumerate(numbers):
        single = number if number.type == _FLOAT else builder.fptrunc(number, _FLOAT)
        register = builder.insert_element(register, single, _LANE(lane))
    return register


def _operator(symbol: Any, result: Any, emit: Callable[..., Any], *operands: Any) -> None:
    """Give Triples an operator, whose other operand, if any, is of a type among `operands`."""

    def unary(a: Any) -> Any:
        return result if a == _TRIPLE else None

    def binary(a: Any, b: Any) -> Any:
        return result if a == _TRIPLE and isinstance(b, operands) else None

    type_callable(symbol)(lambda _: binary if operands else unary)
    for others in [(kind,) for kind in operands] or [()]:
        lower_builtin(symbol, _TripleType, *others)(
            lambda _, builder, __, values: emit(builder, *values)
        )


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        b = b if b.type == _REGISTER else _filled(builder, [b] * 3)
        return getattr(builder, name)(a, b, flags=_FUSED)

    return emit


for _symbol, _name in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _operator(_symbol, _TRIPLE, _arithmetic(_name), _TripleType, types.Float)
_operator(abs, _TRIPLE, lambda builder, a: _called(builder, "fabs", a))
_operator(operator.getitem, types.float32, ir.IRBuilder.extract_element, types.Integer)


def _function(result: Any, emit: Callable[..., Any]) -> Any:
    """A function of one or two arguments for compiled code, from what emits its instructions."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return emit(builder, *values)

    if emit.__code__.co_argcount == 2:
        return intrinsic(lambda _, a: (result(a), generate))
    return intrinsic(lambda _, a, b: (result(a, b), generate))


def _read(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        if array.dtype == types.float32:
            four = builder.load(builder.bitcast(data, _REGISTER.as_pointer()), align=4)
            return _shuffled(builder, four, _ZERO, (0, 1, 2, 7))
        kind = ir.VectorType(ir.DoubleType(), 3)
        three = builder.load(builder.bitcast(data, kind.as_pointer()), align=8)
        return builder.fptrunc(_shuffled(builder, three, kind([0.0] * 3), (0, 1, 2, 3)), _REGISTER)

    return _TRIPLE(array), generate


def _write(_: Any, array: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        three = _shuffled(builder, values[1], _ZERO, (0, 1, 2))
        builder.store(three, builder.bitcast(data, three.type.as_pointer()), align=4)

    return types.void(array, value), generate


def _mix(builder: Any, matrix: Any, weights: Any) -> Any:
    terms = [
        builder.fmul(row, _shuffled(builder, weights, _ZERO, (k,) * 4), flags=_FUSED)
        for k, row in enumerate(cgutils.unpack_tuple(builder, matrix))
    ]
    return builder.fadd(builder.fadd(*terms[:2], flags=_FUSED), terms[2], flags=_FUSED)


def _transposed(builder: Any, matrix: Any) -> Any:
    x, y, z = cgutils.unpack_tuple(builder, matrix)
    pairs = [_shuffled(builder, x, y, (k, k + 4, k + 1, k + 5)) for k in (0, 2)]
    picks = ((0, (0, 1, 4, 7)), (0, (2, 3, 5, 7)), (1, (0, 1, 6, 7)))
    return cgutils.pack_array(builder, [_shuffled(builder, pairs[k], z, at) for k, at in picks])


def _any_positive(builder: Any, value: Any) -> Any:
    signs = builder.bitcast(builder.fcmp_ordered(">", value, _ZERO), ir.IntType(4))
    return builder.icmp_unsigned("!=", signs, signs.type(0))


def _read_four(_: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.load(builder.bitcast(data, _REGISTER.as_pointer()), align=4)

    return _TRIPLE(array), generate


def _at_most(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(4))
    return builder.zext(bits, ir.IntType(64))


def _ranks(builder: Any, enter: Any, leave: Any) -> Any:
    integers = ir.VectorType(_LANE, 4)
    is_open = builder.fcmp_ordered("<=", enter, leave)
    # Positive floats sort as their bits do. The lane's number in the lowest two settles ties.
    key = builder.and_(builder.bitcast(enter, integers), integers([0x7FFFFFFC] * 4))
    key = builder.select(is_open, builder.or_(key, integers([0, 1, 2, 3])), integers([-1] * 4))
    rank = integers([0] * 4)
    for turn in (1, 2, 3):
        other = _shuffled(builder, key, key, tuple((lane + turn) % 4 for lane in range(4)))
        rank = builder.add(rank, builder.zext(builder.icmp_signed(">", other, key), integers))
    kind = ir.FunctionType(_LANE, [integers])
    total = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.add.v4i32")
    count = builder.call(total, [builder.zext(is_open, integers)])
    lanes = [builder.extract_element(rank, _LANE(lane)) for lane in range(4)]
    return cgutils.pack_array(builder, [*lanes, count])


def _prefetch(builder: Any, address: Any) -> None:
    pointer = ir.IntType(8).as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [pointer, _LANE, _LANE, _LANE])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    to_read, to_keep, as_data = _LANE(0), _LANE(3), _LANE(1)
    builder.call(function, [builder.inttoptr(address, pointer), to_read, to_keep, as_data])


# From an array of three float64, or of three float32 that four more bytes follow.
read: Callable[[Any], Triple] = intrinsic(_read)
write: Callable[[Any, Triple], None] = intrinsic(_write)  # to three float32
triple: Callable[[Vec], Triple] = _function(
    _TRIPLE, lambda builder, v: _filled(builder, cgutils.unpack_tuple(builder, v))
)
lower: Callable[[Triple, Triple], Triple] = _function(
    _TRIPLE, lambda builder, a, b: _called(builder, "minnum", a, b)
)
upper: Callable[[Triple, Triple], Triple] = _function(
    _TRIPLE, lambda builder, a, b: _called(builder, "maxnum", a, b)
)
rolled: Callable[[Triple], Triple] = _function(  # (x, y, z) to (y, z, x)
    _TRIPLE, lambda builder, a: _shuffled(builder, a, _ZERO, (1, 2, 0, 3))
)
mix: Callable[[Matrix, Triple], Triple] = _function(_TRIPLE, _mix)  # the rows' weighted sum
transposed: Callable[[Matrix], Matrix] = _function(_MATRIX, _transposed)
any_positive: Callable[[Triple], bool] = _function(types.boolean, _any_positive)
read_four: Callable[[Any], Four] = intrinsic(_read_four)  # from four float32
broadcast: Callable[[float], Four] = _function(
    _TRIPLE, lambda builder, a: _shuffled(builder, _filled(builder, [a]), _ZERO, (0,) * 4)
)
divided: Callable[[Four, Four], Four] = _function(_TRIPLE, lambda builder, a, b: builder.fdiv(a, b))
at_most: Callable[[Four, Four], int] = _function(types.int64, _at_most)  # a bit for each lane
# Of four spans from `enter` ≥ 0 to `leave`, those that are not empty: how many of them begin after
# each lane's, and then their count. An empty span ranks as that count.
ranks: Callable[[Four, Four], tuple[int, ...]] = _function(types.UniTuple(types.uint32, 5), _ranks)
prefetch: Callable[[int], None] = _function(types.void, _prefetch)  # Any address is harmless.
