"""Simulated survey files to try the fit on. They are made on request, by the emulator that is served."""

from typing import NamedTuple

import numpy as np

import lyrae
from lyrae.emulator.model import Emulator, load_emulator
from lyrae.errors import InputError
from lyrae.inference import load_calibration
from lyrae.photometry.extinction import extinction_ratio

_FIRST_NIGHT = 2_458_000.5
_NIGHTS_IN_SEASON, _HOURS_IN_NIGHT = 220, 7


class Example(NamedTuple):
    title: str
    star: dict[str, float]
    ebv: float
    distance_modulus: float
    points: dict[str, int]  # by band
    noise: float  # mag
    years: int

    def truth(self, emulator: Emulator) -> dict[str, float] | None:
        """What a fit should find, or None if this emulator has no such star."""
        try:
            curve = lyrae.predict(**self.star, bands=tuple(self.points), phases=1, model=emulator)
        except InputError:
            return None
        return curve.star | {
            "period": curve.period,
            "ebv": self.ebv,
            "distance_modulus": self.distance_modulus,
        }


EXAMPLES = {
    "simulated-lmc-rrab": Example(
        "RRab in the LMC, V and I",
        {"mass": 0.65, "logl": 1.70, "teff": 6600, "feh": -1.5},
        ebv=0.08, distance_modulus=18.48, points={"V": 60, "I": 350}, noise=0.05, years=6,
    ),
    "simulated-halo-rrc": Example(
        "RRc in the halo, ZTF g and r",
        {"mass": 0.66, "logl": 1.71, "teff": 7200, "feh": -1.7},
        ebv=0.03, distance_modulus=15.6, points={"ztf_g": 150, "ztf_r": 150}, noise=0.015, years=4,
    ),
    "simulated-sparse-rrab": Example(
        "Sparse RRab, Gaia's three bands",
        {"mass": 0.58, "logl": 1.62, "teff": 6500, "feh": -0.8},
        ebv=0.25, distance_modulus=13.2, points={"G": 30, "BP": 30, "RP": 30}, noise=0.01, years=3,
    ),
}  # fmt: skip


def observe(example: Example, emulator: Emulator) -> dict[str, np.ndarray]:
    """The columns of a light-curve file: the star on random nights, with seeded Gaussian noise."""
    rng = np.random.default_rng(0)
    parts = []
    for band, count in example.points.items():
        nights = 365 * rng.integers(example.years, size=count) + rng.integers(_NIGHTS_IN_SEASON, size=count)
        time = np.sort(_FIRST_NIGHT + nights + rng.uniform(0, _HOURS_IN_NIGHT / 24, count)).round(5)
        curve = lyrae.predict(**example.star, bands=band, times=time, epoch=_FIRST_NIGHT, model=emulator)
        # The fit takes real stars to differ from the shipped models by this much, so this one must too.
        offset = load_calibration().zero_point[curve.mode] if emulator.name == load_emulator().name else 0.0
        mag = curve.mag[band] + offset + example.distance_modulus + example.ebv * extinction_ratio(band)
        noisy = (mag + rng.normal(0, example.noise, count)).round(4)
        parts.append((time, noisy, np.full(count, example.noise), np.full(count, band)))
    return dict(
        zip(("hjd", "mag", "magerr", "band"), map(np.concatenate, zip(*parts, strict=True)), strict=True)
    )
