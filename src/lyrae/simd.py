"""A 64-byte SIMD register for numba, for the few loops that its compiler does not vectorise itself.

It holds 8 doubles or 16 singles. LLVM splits it on processors whose registers are narrower.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

# numba's type stubs do not know how compiled code calls an intrinsic.
intrinsic: Any = extending.intrinsic


class _Register(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        self.lanes = 512 // element.bitwidth
        super().__init__(name=f"lyrae_register_{element}")

    @property
    def native(self) -> ir.VectorType:
        return ir.VectorType(ir.DoubleType() if self.element == types.float64 else ir.FloatType(), self.lanes)


@register_model(_Register)
class _RegisterModel(models.PrimitiveModel):
    def __init__(self, manager: Any, register: _Register) -> None:
        super().__init__(manager, register, register.native)


def _pointer(context: Any, builder: Any, array: Any, values: Any) -> Any:
    first = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
    return builder.bitcast(first, _Register(array.dtype).native.as_pointer())


def _load(_: Any, array: Any, start: Any) -> Any:
    """The elements of a contiguous array from the flat index `start` on. Bounds are not checked."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, values), align=4)

    return _Register(array.dtype)(array, types.intp), emit


def _store(_: Any, array: Any, start: Any, register: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, values), align=4)

    return types.void(array, types.intp, _Register(array.dtype)), emit


def _multiply_add(_: Any, first: Any, second: Any, term: Any) -> Any:
    """first * second + term, where a plain number fills every lane."""
    register = next(kind for kind in (first, second, term) if isinstance(kind, _Register))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widen(value: Any, kind: Any) -> Any:
            if isinstance(kind, _Register):
                return value
            number, filled = (
                context.cast(builder, value, kind, register.element),
                register.native(ir.Undefined),
            )
            for lane in range(register.lanes):
                filled = builder.insert_element(filled, number, ir.IntType(32)(lane))
            return filled

        x, y, z = map(widen, values, signature.args)
        return builder.fadd(builder.fmul(x, y, flags=["contract"]), z, flags=["contract"])

    return register(first, second, term), emit


def _pick(_: Any, register: Any, lane: Any) -> Any:
    """The number in one lane."""
    return register.element(register, types.intp), lambda _, builder, __, values: builder.extract_element(
        *values
    )


def _zeros(_: Any, array: Any) -> Any:
    """An empty register for this array's kind of number."""
    register = _Register(array.dtype)
    return register(array), lambda *_: register.native([0.0] * register.lanes)


load = intrinsic(_load)
store = intrinsic(_store)
multiply_add = intrinsic(_multiply_add)
pick = intrinsic(_pick)
zeros = intrinsic(_zeros)
