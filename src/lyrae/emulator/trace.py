"""From a network's outputs, which are periodic cubic B-splines, to curves at the phases asked for."""

import math

import numpy as np

from lyrae import simd
from lyrae.emulator.network import LANES, dense, hidden_layers, kernel, subroutine

BLOCK = 32
SKIP = -1


@subroutine
def _to_polynomials(spline: np.ndarray, nodes: int, wrapped: np.ndarray, powers: np.ndarray) -> None:
    """Fill `powers`, (4, nodes), with each interval's cubic in t from 0 to 1."""
    wrapped[0], wrapped[nodes + 1], wrapped[nodes + 2] = spline[nodes - 1], spline[0], spline[1]
    for node in range(nodes):
        wrapped[node + 1] = spline[node]
    half, sixth = np.float32(0.5), np.float32(1 / 6)
    for node in range(nodes):
        rise, next_rise = wrapped[node + 1] - wrapped[node], wrapped[node + 2] - wrapped[node + 1]
        bend, next_bend = next_rise - rise, wrapped[node + 3] - wrapped[node + 2] - next_rise
        powers[0, node] = wrapped[node + 1] + sixth * bend
        powers[1, node] = half * (rise + next_rise)
        powers[2, node] = half * bend
        powers[3, node] = sixth * (next_bend - bend)


@subroutine
def _brightest(powers: np.ndarray) -> float:
    """Where the magnitude is least, in nodes."""
    nodes = powers.shape[1]
    best, least = 0.0, math.inf
    for node in range(nodes):
        slope = powers[1, node]
        if slope <= 0 and powers[1, node + 1 if node + 1 < nodes else 0] > 0:
            bend, twist = powers[2, node], powers[3, node]
            t = -slope / (bend + math.sqrt(max(bend * bend - 3 * twist * slope, 0.0)) + 1e-30)
            value = powers[0, node] + t * (slope + t * (bend + t * twist))
            if value < least:
                best, least = node + t, value
    return best


@subroutine
def _at_even_phases(powers: np.ndarray, origin: float, ramp: np.ndarray, curve: np.ndarray) -> None:
    """Each interval fills whole registers, and the next interval overwrites what spills past its end."""
    nodes, count = powers.shape[1], len(curve)
    first = int(origin)
    per_phase = np.float32(1 / count)
    steps = simd.multiply_add(simd.load(ramp, 0), nodes / count, simd.zeros(ramp))
    offset = np.float32(origin - first)
    density, reach = count / nodes, 1 - (origin - first) * count / nodes
    start, cell = 0, first % nodes
    for passed in range(nodes + 1):
        end = min(int(reach + (passed + 1) * density), count)
        while start < end:
            t = simd.multiply_add(steps, 1.0, offset + np.float32(start * nodes - passed * count) * per_phase)
            at = np.uint64(cell)
            value = simd.multiply_add(t, powers[3, at], powers[2, at])
            value = simd.multiply_add(t, value, powers[1, at])
            value = simd.multiply_add(t, value, powers[0, at])
            if start + LANES <= count:
                simd.store(curve, start, value)
            else:  # A whole register would run into the next curve.
                for lane in range(count - start):
                    curve[start + lane] = simd.pick(value, lane)
            start += LANES
        start, cell = end, cell + 1 if cell + 1 < nodes else 0


@subroutine
def _at_phases(powers: np.ndarray, origin: float, phases: np.ndarray, curve: np.ndarray) -> None:
    nodes = powers.shape[1]
    for index, phase in enumerate(phases):
        position = origin + (phase - math.floor(phase)) * nodes
        cell, t = int(position) % nodes, position - math.floor(position)
        curve[index] = powers[0, cell] + t * (powers[1, cell] + t * (powers[2, cell] + t * powers[3, cell]))


@kernel
def trace(
    features: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    widths: np.ndarray,
    relu: bool,
    heads: np.ndarray,
    slots: np.ndarray,
    nodes: int,
    phases: np.ndarray,
    curves: np.ndarray,
) -> None:
    """Fill `curves[slots[head], row]`. Phase 0 is the brightest point of the first head.

    `phases` has a row for each star, or one for all, or none, which means even phases.
    """
    powers, wrapped = np.empty((4, nodes), np.float32), np.empty(nodes + 3, np.float32)
    ramp = np.empty(LANES, np.float32)
    for lane in range(LANES):
        ramp[lane] = lane
    origins = np.empty(BLOCK)
    for first in range(0, len(rows), BLOCK):
        block = rows[first : first + BLOCK]
        hidden = hidden_layers(features, block, weights, widths, relu)
        for head, slot in enumerate(slots):
            splines = dense(hidden, heads[head], heads.shape[1] // (widths[-1] + 1))
            for star, row in enumerate(block):
                _to_polynomials(splines[star], nodes, wrapped, powers)
                if head == 0:
                    origins[star] = _brightest(powers)
                if slot == SKIP:
                    continue
                if len(phases):
                    _at_phases(powers, origins[star], phases[row % len(phases)], curves[slot, row])
                else:
                    _at_even_phases(powers, origins[star], ramp, curves[slot, row])
