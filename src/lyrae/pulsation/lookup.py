"""Reading the microphysics table for one zone, in three passes so that each can be vectorised."""

from typing import Any

import numpy as np

from lyrae import simd
from lyrae.pulsation import microphysics as gas
from lyrae.pulsation.kernel import exp, inlined, log
from lyrae.pulsation.mesh import Mesh

_ROW = (gas.R_NODES + 2) * gas.NODE_WIDTH


@inlined
def _spline_weights(position: float, nodes: int, step: float, weights: Any, slopes: Any, k: int) -> int:
    """Store the four B-spline weights and their slopes, and return the first node. Edges hold their value."""
    position = min(max(position, 0.0), nodes - 1.000001)
    # The second clamp is on integers, so that even a NaN cannot index outside the table.
    cell = min(max(int(np.int32(position)), 0), nodes - 2)
    t = position - np.floor(position)
    s = 1.0 - t
    weights[0, k] = s * s * s / 6.0
    weights[1, k] = 2.0 / 3.0 - t * t * (1.0 - 0.5 * t)
    weights[2, k] = 2.0 / 3.0 - s * s * (1.0 - 0.5 * s)
    weights[3, k] = t * t * t / 6.0
    slopes[0, k] = -0.5 * s * s / step
    slopes[1, k] = t * (1.5 * t - 2.0) / step
    slopes[2, k] = s * (2.0 - 1.5 * s) / step
    slopes[3, k] = 0.5 * t * t / step
    return cell


@inlined
def locate(mesh: Mesh, k: int) -> None:
    mesh.ln_volume[k] = log(mesh.volume[k])
    mesh.per_volume[k] = 1.0 / mesh.volume[k]
    ln_r = -mesh.ln_volume[k] - 3.0 * (mesh.ln_t[k] - gas.LN_MEGAKELVIN)
    along_t = (mesh.ln_t[k] - gas.LN_T_START) / gas.LN_T_STEP
    along_r = (ln_r - gas.LN_R_START) / gas.LN_R_STEP
    row = _spline_weights(along_t, gas.T_NODES, gas.LN_T_STEP, mesh.t_weights, mesh.t_slopes, k)
    column = _spline_weights(along_r, gas.R_NODES, gas.LN_R_STEP, mesh.r_weights, mesh.r_slopes, k)
    mesh.cell[k] = row * _ROW + column * gas.NODE_WIDTH


@inlined
def interpolate(mesh: Mesh, table: np.ndarray, k: int) -> None:
    by_t_at_fixed_r = by_r = value = simd.zeros(table)
    for row in range(4):
        along_row = slope_along_row = simd.zeros(table)
        for column in range(4):
            node = simd.load(table, mesh.cell[k] + row * _ROW + column * gas.NODE_WIDTH)
            along_row = simd.multiply_add(mesh.r_weights[column, k], node, along_row)
            slope_along_row = simd.multiply_add(mesh.r_slopes[column, k], node, slope_along_row)
        value = simd.multiply_add(mesh.t_weights[row, k], along_row, value)
        by_t_at_fixed_r = simd.multiply_add(mesh.t_slopes[row, k], along_row, by_t_at_fixed_r)
        by_r = simd.multiply_add(mesh.t_weights[row, k], slope_along_row, by_r)
    by_t = simd.multiply_add(-3.0, by_r, by_t_at_fixed_r)
    by_v = simd.multiply_add(-1.0, by_r, simd.zeros(table))
    for quantity in range(gas.QUANTITIES):
        mesh.ln_gas[quantity, k] = simd.pick(value, quantity)
        mesh.gas_by_t[quantity, k] = simd.pick(by_t, quantity)
        mesh.gas_by_v[quantity, k] = simd.pick(by_v, quantity)


@inlined
def exponentiate(mesh: Mesh, k: int) -> None:
    mesh.temperature[k] = exp(mesh.ln_t[k])
    for quantity in range(gas.QUANTITIES):
        mesh.gas[quantity, k] = exp(mesh.ln_gas[quantity, k])
