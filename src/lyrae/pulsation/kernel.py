"""Compiler settings for the solver's kernels, and the two functions that would stop them vectorising.

The system's `exp` and `log` take one number at a time, so a loop that calls them cannot use SIMD.
"""

import math
from typing import Any

import numpy as np
from numba import types

from lyrae.compiling import entry, inner
from lyrae.simd import intrinsic

# These let the compiler drop terms that are zero. Reordered or fused arithmetic is a tenth faster, but rounds
# differently when freshly compiled and when cached, so that a resumed grid would differ from an unbroken one.
_FAST_MATH = {"nnan", "ninf", "nsz"}
# Without reference counts and division checks, the loops over zones have no branches left.
INLINE_OPTIONS: Any = {"fastmath": _FAST_MATH, "forceinline": True, "_nrt": False}

# A piece of a loop's body.
inlined = inner(**INLINE_OPTIONS)
# A loop over zones. Fast maths assumes finite numbers, so it must not test for NaN.
vectorised = entry(fastmath=_FAST_MATH, _nrt=False)
# Control logic, with ordinary floating-point rules.
compiled = entry()


@intrinsic
def _bits_of(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(types.int64))

    return types.int64(types.float64), emit


@intrinsic
def _from_bits(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(types.float64))

    return types.float64(types.int64), emit


_LN2 = math.log(2.0)
_EXP_SERIES = tuple(1.0 / math.factorial(power) for power in range(12, -1, -1))
_ATANH_SERIES = tuple(1.0 / power for power in range(19, 0, -2))
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inlined
def exp(x: float) -> float:
    """e**x for |x| < 700."""
    doublings = np.rint(x / _LN2)
    rest = x - doublings * _LN2
    total = 0.0
    for coefficient in _EXP_SERIES:
        total = total * rest + coefficient
    return total * _from_bits((np.int32(doublings) + 1023) << 52)


@inlined
def log(x: float) -> float:
    """ln x for a positive x."""
    doublings = (_bits_of(x) - _SQRT_HALF_BITS) >> 52
    mantissa = _from_bits(_bits_of(x) - (doublings << 52))
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    total = 0.0
    for coefficient in _ATANH_SERIES:
        total = total * (ratio * ratio) + coefficient
    return 2.0 * ratio * total + float(np.int32(doublings)) * _LN2
