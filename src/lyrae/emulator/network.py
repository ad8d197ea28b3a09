"""Dense neural networks in single precision, evaluated a few stars at a time in SIMD registers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from lyrae import simd
from lyrae.compiling import entry, inner

LANES = 16
# A tile of four stars by four registers of outputs fills half of a processor's registers.
TILE_STARS, TILE_OUTPUTS = 4, 4 * LANES


# These flags allow fused and reordered arithmetic, but keep NaN meaningful.
_FAST_MATH = {"contract", "reassoc", "arcp", "afn", "nsz"}
kernel, subroutine = entry(fastmath=_FAST_MATH), inner(fastmath=_FAST_MATH, _nrt=False)


def padded(count: int) -> int:
    return -(-count // TILE_OUTPUTS) * TILE_OUTPUTS


def pack_layer(layer: np.ndarray, inputs: int) -> np.ndarray:
    """Lay out a layer, shape (its inputs + 1, outputs) with the bias last, in the order it is read."""
    full = np.zeros((inputs + 1, padded(layer.shape[1])), np.float32)
    full[0, : layer.shape[1]], full[1 : len(layer), : layer.shape[1]] = layer[-1], layer[:-1]
    return full.reshape(inputs + 1, -1, TILE_OUTPUTS).transpose(1, 0, 2).ravel()


def pack(layers: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The weights of successive layers in one array, and the padded widths from the input on."""
    widths = [len(layers[0]) - 1, *(padded(layer.shape[1]) for layer in layers)]
    parts = [pack_layer(layer, inputs) for layer, (inputs, _) in zip(layers, pairwise(widths), strict=True)]
    return aligned(np.concatenate(parts)), np.array(widths)


def aligned(values: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line: SIMD loads that straddle two cost double."""
    memory = np.empty(values.size + LANES, np.float32)
    start = -memory.ctypes.data % 64 // 4
    memory[start : start + values.size] = values.ravel()
    return memory[start : start + values.size].reshape(values.shape)


@inner(forceinline=True, _nrt=False)
def _load_four(array: np.ndarray, start: int) -> Any:
    return (
        simd.load(array, start),
        simd.load(array, start + LANES),
        simd.load(array, start + 2 * LANES),
        simd.load(array, start + 3 * LANES),
    )


@inner(forceinline=True, _nrt=False)
def _add_four(totals: Any, scale: float, terms: Any) -> Any:
    return (
        simd.multiply_add(scale, terms[0], totals[0]),
        simd.multiply_add(scale, terms[1], totals[1]),
        simd.multiply_add(scale, terms[2], totals[2]),
        simd.multiply_add(scale, terms[3], totals[3]),
    )


@inner(forceinline=True, _nrt=False)
def _store_four(array: np.ndarray, start: int, totals: Any) -> None:
    simd.store(array, start, totals[0])
    simd.store(array, start + LANES, totals[1])
    simd.store(array, start + 2 * LANES, totals[2])
    simd.store(array, start + 3 * LANES, totals[3])


@kernel
def dense(values: np.ndarray, weights: np.ndarray, outputs: int) -> np.ndarray:
    """Apply a packed layer to `values`, whose rows come in whole tiles."""
    stars, inputs = values.shape
    result = np.empty((stars, outputs), np.float32)
    for column in range(0, outputs, TILE_OUTPUTS):
        start = column * (inputs + 1)
        for star in range(0, stars, TILE_STARS):
            first = second = third = fourth = _load_four(weights, start)
            for index in range(inputs):
                terms = _load_four(weights, start + (index + 1) * TILE_OUTPUTS)
                first = _add_four(first, values[star, index], terms)
                second = _add_four(second, values[star + 1, index], terms)
                third = _add_four(third, values[star + 2, index], terms)
                fourth = _add_four(fourth, values[star + 3, index], terms)
            _store_four(result, star * outputs + column, first)
            _store_four(result, (star + 1) * outputs + column, second)
            _store_four(result, (star + 2) * outputs + column, third)
            _store_four(result, (star + 3) * outputs + column, fourth)
    return result


@inner(fastmath=True, _nrt=False)
def _activate(values: np.ndarray, relu: bool) -> None:
    """ReLU, or the default x (1 + x / sqrt(1 + x^2)) / 2: a smooth ramp that needs no exponential."""
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    for index in range(values.size):
        x = values[index]
        values[index] = max(x, zero) if relu else half * x * (one + x / np.sqrt(one + x * x))


@kernel
def hidden_layers(
    features: np.ndarray, rows: np.ndarray, weights: np.ndarray, widths: np.ndarray, relu: bool
) -> np.ndarray:
    """The last hidden layer for some rows of `features`, with spare rows to fill the last tile."""
    values = np.zeros((-(-len(rows) // TILE_STARS) * TILE_STARS, widths[0]), np.float32)
    for star, row in enumerate(rows):
        for index in range(widths[0]):
            values[star, index] = features[row, index]
    start = 0
    for layer in range(1, len(widths)):
        values = dense(values, weights[start:], widths[layer])
        start += (widths[layer - 1] + 1) * widths[layer]
        _activate(values.reshape(-1), relu)
    return values
