"""Numbers that carry their derivatives, so that the equations are written once and their Jacobian is exact.

Everything at an interface depends on five unknowns: ln T of the zones below and above it, and the velocity
of itself and its two neighbours. The compiler drops the derivatives that are zero by construction.
"""

import math
import operator
from typing import TYPE_CHECKING, Any, NamedTuple

from numba import types
from numba.extending import overload

from lyrae.pulsation.kernel import INLINE_OPTIONS, inlined

if TYPE_CHECKING:
    Dual = Any  # Its arithmetic exists only in compiled code.
else:

    class Dual(NamedTuple):
        value: float
        by_t_below: float
        by_t_above: float
        by_u_below: float
        by_u: float
        by_u_above: float


@inlined
def constant(value: float) -> Dual:
    return Dual(value, 0.0, 0.0, 0.0, 0.0, 0.0)


@inlined
def chain(value: float, slope: float, x: Dual) -> Dual:
    """f(x), given f and its slope."""
    return Dual(value, slope * x[1], slope * x[2], slope * x[3], slope * x[4], slope * x[5])


@inlined
def chain2(value: float, by_x: float, x: Dual, by_y: float, y: Dual) -> Dual:
    """f(x, y), given f and its two slopes."""
    return Dual(
        value,
        by_x * x[1] + by_y * y[1],
        by_x * x[2] + by_y * y[2],
        by_x * x[3] + by_y * y[3],
        by_x * x[4] + by_y * y[4],
        by_x * x[5] + by_y * y[5],
    )


@inlined
def sqrt(x: Dual) -> Dual:
    root = math.sqrt(x.value)
    return chain(root, 0.5 / root, x)


@inlined
def positive_part(x: Dual) -> Dual:
    return chain(max(x.value, 0.0), 1.0 if x.value > 0.0 else 0.0, x)


@inlined
def store(rows: Any, k: int, x: Dual) -> None:
    rows[0, k], rows[1, k], rows[2, k], rows[3, k], rows[4, k], rows[5, k] = x


@inlined
def load(rows: Any, k: int) -> Dual:
    return Dual(rows[0, k], rows[1, k], rows[2, k], rows[3, k], rows[4, k], rows[5, k])


def _define(operation: Any, rule: Any) -> None:
    """Give Dual an operator. A plain number on either side counts as a constant."""
    rule = inlined(rule)

    @overload(operation, jit_options=INLINE_OPTIONS | {"error_model": "numpy"}, strict=False)
    def choose(x: Any, y: Any) -> Any:
        x_dual, y_dual = (getattr(side, "instance_class", None) is Dual for side in (x, y))
        if x_dual and y_dual:
            return lambda x, y: rule(x, y)
        if x_dual and isinstance(y, types.Float):
            return lambda x, y: rule(x, constant(y))
        if y_dual and isinstance(x, types.Float):
            return lambda x, y: rule(constant(x), y)
        return None


def _divide(x: Dual, y: Dual) -> Dual:
    inverse = 1.0 / y.value
    quotient = x.value * inverse
    return chain2(quotient, inverse, x, -quotient * inverse, y)


_define(operator.add, lambda x, y: chain2(x.value + y.value, 1.0, x, 1.0, y))
_define(operator.sub, lambda x, y: chain2(x.value - y.value, 1.0, x, -1.0, y))
_define(operator.mul, lambda x, y: chain2(x.value * y.value, y.value, x, x.value, y))
_define(operator.truediv, _divide)
