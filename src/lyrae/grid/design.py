"""Which stars a grid holds. A design's first n stars are the same however many are asked for."""

import hashlib
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import qmc, truncnorm

from lyrae.errors import InputError
from lyrae.horizontal_branch import zero_age_logl, zero_age_mass
from lyrae.request import gather
from lyrae.star import (
    BEST_CONVECTION,
    CONVECTION,
    HELIUM_PER_METAL,
    PRIMORDIAL_HELIUM,
    Star,
    check_for_solver,
    default_convective_flux,
)
from lyrae.star_table import read_stars, without_repeats
from lyrae.tables import read_table

MOST_STARS = 2_000_000

DEFAULT_RANGES = {
    "mass": (0.45, 0.85),
    "logl": (1.45, 2.05),
    "teff": (5200.0, 7700.0),
    "z": (2e-5, 0.02),
    "y": (0.24, 0.30),
    **{name: (value, value) for name, value in BEST_CONVECTION.items()},
    "eddy_viscosity": (0.35, 0.75),
    "radiative_cooling": (3.0, 5.0),
}


def _check_count(count: int) -> None:
    if not 1 <= count <= MOST_STARS:
        raise InputError(f"a grid holds 1 to {MOST_STARS:,} stars, not {count:,}")


@dataclass(frozen=True)
class Design:
    """A scrambled Sobol sequence over `ranges`, with Z on a log scale.

    The share `horizontal_branch` of the stars crowds where real stars are. The rest fill the box evenly.
    """

    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    horizontal_branch: float = 0.6
    seed: int = 0

    def __post_init__(self) -> None:
        ranges = DEFAULT_RANGES | self.ranges
        if "convective_flux" not in self.ranges:
            flux = float(default_convective_flux(np.mean(ranges["mixing_length"])))
            ranges["convective_flux"] = flux, flux
        object.__setattr__(self, "ranges", ranges)
        for name, (low, high) in self.ranges.items():
            check_for_solver(name, low)
            check_for_solver(name, high)
            if low > high:
                raise InputError(f"the range of {name} runs backward, from {low:g} to {high:g}")
        if not 0 <= self.horizontal_branch <= 1:
            raise InputError(f"horizontal_branch is a share from 0 to 1, got {self.horizontal_branch:g}")

    def stars(self, count: int) -> list[Star]:
        _check_count(count)
        sequence = qmc.Sobol(len(Star._fields) + 1, seed=self.seed).random_base2(math.ceil(math.log2(count)))
        *draws, selector = sequence[:count].T
        quantiles = dict(zip(Star._fields, draws, strict=True))
        crowded = selector < self.horizontal_branch

        def draw(name: str, centre: Any, spread: float) -> np.ndarray:
            low, high = np.log10(self.ranges[name]) if name == "z" else self.ranges[name]
            even = low + (high - low) * quantiles[name]
            if low == high:
                return even
            near = truncnorm.ppf(
                quantiles[name], (low - centre) / spread, (high - centre) / spread, centre, spread
            )
            return np.where(crowded, near, even)

        z = 10 ** draw("z", -3.0, 0.8)
        columns = [
            draw("mass", zero_age_mass(z) - 0.02, 0.055),
            draw("logl", zero_age_logl(z) + 0.03, 0.08),
            draw("teff", 6780.0, 400.0),
            z,
            draw("y", PRIMORDIAL_HELIUM + HELIUM_PER_METAL * z, 0.012),
            *(draw(name, np.mean(self.ranges[name]), 0.4 * np.ptp(self.ranges[name])) for name in CONVECTION),
        ]
        # Rounding makes the stars the same on every machine, and easy to type.
        return [Star(*(float(f"{value:.6g}") for value in row)) for row in np.transpose(columns)]


def listed_stars(source: Any) -> tuple[list[Star], dict[str, Any]]:
    """The stars of a table, and a digest of them for the grid's description."""
    columns, faults = read_stars(read_table(source))
    if faults.any():
        row = int(np.flatnonzero(faults)[0])
        raise InputError(f"data row {row + 1}: {faults[row]}")
    _check_count(len(faults))
    columns.pop("period", None)
    stars = gather(without_repeats(columns), None, BEST_CONVECTION).stars
    for row, star in enumerate(stars):
        try:
            for name, value in zip(Star._fields, star, strict=True):
                check_for_solver(name, value)
        except InputError as error:
            raise InputError(f"data row {row + 1}: {error}") from None
    return [Star(*star) for star in stars.tolist()], {
        "table": hashlib.sha256(stars.round(9).tobytes()).hexdigest()
    }
