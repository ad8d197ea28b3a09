"""Eight numbers in one SIMD register, for the table look-up, which the compiler does not vectorise itself.

LLVM splits the register on processors that have narrower ones.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

WIDTH = 8
_REGISTER = ir.VectorType(ir.DoubleType(), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="lyrae_lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _REGISTER)


_LANES = _LanesType()


@intrinsic
def _zeros(_: Any) -> Any:
    return _LANES(), lambda *_: ir.Constant(_REGISTER, [0.0] * WIDTH)


@intrinsic
def _load(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        return builder.load(builder.bitcast(first, _REGISTER.as_pointer()), align=8)

    return _LANES(array, types.intp), emit


@intrinsic
def _add_scaled(_: Any, total: Any, scale: Any, term: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        scales = ir.Constant(_REGISTER, ir.Undefined)
        for lane in range(WIDTH):
            scales = builder.insert_element(scales, args[1], ir.IntType(32)(lane))
        return builder.fadd(args[0], builder.fmul(scales, args[2], flags=["fast"]), flags=["fast"])

    return _LANES(_LANES, types.float64, _LANES), emit


@intrinsic
def _pick(_: Any, lanes: Any, lane: Any) -> Any:
    return types.float64(_LANES, types.intp), lambda _, builder, __, args: builder.extract_element(*args)


# Compiled code calls these without their first, compile-time argument.
zeros: Any = _zeros
load: Any = _load
add_scaled: Any = _add_scaled
pick: Any = _pick
