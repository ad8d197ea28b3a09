import numpy as np
import pytest
from astropy.table import Table, vstack

import lyrae
from lyrae.inference import load_calibration
from lyrae.photometry.extinction import extinction_ratio
from lyrae.star import MODES

RRAB = {"mass": 0.645, "logl": 1.69, "teff": 6550.0, "feh": -1.5}


def observe(bands=("V", "I"), *, modulus=15.0, ebv=0.1, points=120, noise=0.02, seed=0, **star):
    """A table of a model star's points, made by `predict` and not by the fit's own code, and its period."""
    rng, parts = np.random.default_rng(seed), []
    for band in bands:
        time = 2455000 + np.sort(rng.uniform(0, 400, points))
        curve = lyrae.predict(**RRAB | star, bands=[band], times=time, epoch=2455000.123 + seed)
        mag = curve.mag[band] + np.float64(modulus + extinction_ratio(band) * ebv)
        mag += load_calibration().offsets([band], MODES.index(curve.mode)) + noise * rng.standard_normal(
            points
        )
        parts.append(Table({"time": time, "mag": mag, "magerr": [noise] * points, "band": [band] * points}))
    return vstack(parts), float(curve.period)


@pytest.fixture(scope="session", name="observe")
def observe_fixture():
    return observe


@pytest.fixture(scope="session")
def star():
    return observe()


@pytest.fixture(scope="session")
def result(star):
    return lyrae.fit(*star)


@pytest.fixture(scope="session")
def star_s():
    """A five-term series with the shape of EZ Cnc, which no model made."""

    def make(points=300, seed=0):
        rng = np.random.default_rng(seed)
        time = 2455000 + np.sort(rng.uniform(0, 300, points))
        terms = zip((1, 0.516, 0.327, 0.153, 0.104), (0, 2.761, 5.719, 2.214, 5.024), strict=True)
        mag = 15 + 0.3 * sum(
            r * np.sin(2 * np.pi * k * time / 0.5668 + p) for k, (r, p) in enumerate(terms, 1)
        )
        mag += 0.02 * rng.standard_normal(points)
        return Table({"time": time, "mag": mag, "magerr": [0.02] * points, "band": ["V"] * points})

    return make
