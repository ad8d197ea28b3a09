"""The envelope's arrays, in cgs units.

Zones count from 1 at the base to ZONES at the surface, and interface k lies on top of zone k. Interface 0
is the rigid core. All arrays are fields of one record: with fixed sizes and offsets, the compiler can tell
that they do not overlap, and vectorises the loops over them.
"""

from typing import Any

import numpy as np

from lyrae.pulsation.microphysics import QUANTITIES

ZONES = 152  # A whole number of SIMD registers.
# The lowest of the 40 equal outer zones. It is put on the hydrogen ionisation front.
ANCHOR = ZONES - 39
SIZE = ZONES + 8

# Rows of a state array.
RADIUS, VELOCITY, LN_T, TURBULENCE = range(4)

Mesh = Any


def _arrays(*names: str, rows: int = 0) -> list[tuple[str, str, tuple[int, ...]]]:
    return [(name, "f8", (rows, SIZE) if rows else (SIZE,)) for name in names]


_LAYOUT = np.dtype(
    [
        # The star.
        *_arrays("zone_mass", "per_zone_mass", "interface_mass", "per_interface_mass", "gm"),
        *_arrays("may_convect", "is_surface", "pressure_weight"),
        # The start of the step.
        *_arrays("state", rows=4),
        *_arrays("old_volume", "old_pressure", "old_energy", "old_luminosity"),
        *_arrays(
            "old_w", "old_zone_w", "old_zone_turbulence", "per_old_radius", "per_sound_speed", "viscosity"
        ),
        *_arrays("diffusivity"),
        # The current guess at the end of the step, and what follows from it.
        *_arrays("ln_t", "u", "radius", "volume", "per_volume", "ln_volume", "temperature"),
        *_arrays("t_weights", "t_slopes", "r_weights", "r_slopes", rows=4),
        ("cell", "i8", (SIZE,)),
        *_arrays("gas", "ln_gas", "gas_by_t", "gas_by_v", rows=QUANTITIES),
        # Dual numbers: a value and five derivatives.
        *_arrays("momentum", "heat", "luminosity", "w", rows=6),
        # The linear system of a Newton iteration.
        *_arrays("energy_row", rows=8),
        *_arrays("eliminated", rows=4),
        *_arrays("ln_t_change", "u_change"),
        *[
            (name, "f8")
            for name in (
                *("core_luminosity", "outside_pressure", "dt", "mixing_length", "eddy_viscosity"),
                *("flux", "source", "dissipation", "cooling", "turbulent_pressure", "turbulent_flux"),
            )
        ],
    ]
)


def new_mesh() -> Mesh:
    """A mesh with harmless values beyond the surface, where the vectorised loops read one zone too far."""
    # Aligned to a cache line: SIMD loads that straddle two cost double.
    memory = np.zeros(_LAYOUT.itemsize + 64, np.uint8)
    start = -memory.ctypes.data % 64
    mesh = memory[start : start + _LAYOUT.itemsize].view(_LAYOUT)[0]
    for name in ("gas", "volume", "per_volume", "old_volume", "temperature", "radius"):
        mesh[name][:] = 1.0
    mesh["is_surface"][ZONES] = 1.0
    # The new time's weight. A half conserves the pulsation's energy, but leaves the nearly massless
    # atmosphere ringing after strong shocks, so that no cycle repeats.
    mesh["pressure_weight"] = np.interp(np.arange(SIZE), (ANCHOR - 1, ANCHOR + 9), (0.5, 1.0))
    return mesh
