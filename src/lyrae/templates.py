"""Libraries of model light curves: which stars they hold, a chunk at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lyrae.emulator.model import Emulator
from lyrae.errors import InputError
from lyrae.horizontal_branch import zero_age_logl, zero_age_mass
from lyrae.prediction import predict
from lyrae.star import MODES, composition

Stars = dict[str, Any]

# Table 9 of Kumar et al. (2023).
PAPER_AXES = {
    "mass": np.linspace(0.52, 0.79, 10).round(2),
    "logl": np.linspace(1.54, 2.02, 13).round(2),
    "teff": np.linspace(5300, 7000, 18),
    "y": np.array([0.245, 0.25, 0.265]),
    "z": np.array([0.00011, 0.00668, 0.01324, 0.0198]),
}
MOST_TEMPLATES = 100_000_000
VALUES_PER_CHUNK = 5_000_000
# ECSV and FITS are written in one piece.
MOST_VALUES_UNSTREAMED = 100_000_000


def on_axes(axes: Mapping[str, np.ndarray], chunk: int) -> Iterator[Stars]:
    """Every combination of the axes' values."""
    shape = [len(values) for values in axes.values()]
    for start in range(0, math.prod(shape), chunk):
        indices = np.unravel_index(np.arange(start, min(start + chunk, math.prod(shape))), shape)
        yield {name: axes[name][index] for name, index in zip(axes, indices, strict=True)}


def old_population(
    count: int,
    chunk: int,
    emulator: Emulator,
    *,
    feh: float,
    feh_spread: float,
    seed: int,
    modes: Sequence[str] = MODES,
) -> Iterator[Stars]:
    """Pulsating stars of an old population with a Gaussian [Fe/H].

    They spread evenly in temperature, a little above the zero-age horizontal branch. Where both modes are
    stable, either is as likely: in nature the star's past decides.
    """
    random, size = np.random.default_rng(seed), 4096
    while count:
        metallicity = random.normal(feh, feh_spread, size)
        z = composition(feh=metallicity)[0]
        stars = {
            "mass": zero_age_mass(z) + random.normal(-0.02, 0.025, size),
            "logl": zero_age_logl(z) + random.normal(0, 0.015, size) + random.exponential(0.035, size),
            "teff": random.uniform(*emulator.ranges["teff"], size),
            "feh": metallicity,
        }
        options: dict[str, Any] = {"bands": emulator.reference_band, "phases": 1, "model": emulator}
        stable = np.array([predict(**stars, **options, mode=mode).status == "ok" for mode in modes])
        stars["mode"] = np.array(modes)[np.argmax(stable * (1 + random.random(stable.shape)), axis=0)]
        kept = np.flatnonzero(stable.any(axis=0))[:count]
        if not len(kept):
            raise InputError(f"no star with [Fe/H] near {feh:g} has a light curve in this emulator")
        count -= len(kept)
        for start in range(0, len(kept), chunk):
            yield {name: values[kept[start : start + chunk]] for name, values in stars.items()}
