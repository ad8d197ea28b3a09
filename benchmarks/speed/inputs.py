"""Seeded input files, made once a run. Nothing in lyrae was tuned on these draws."""

import numpy as np
import pandas as pd

import lyrae
from lyrae.inference import fit_many

SEED = 2718
RANGES = {"mass": (0.55, 0.75), "logl": (1.58, 1.78), "teff": (6300, 7200), "feh": (-2.2, -0.8)}


def pulsating_stars(count):
    """Only stars with curves, so that the guard saves us no work."""
    random = np.random.default_rng(SEED)
    drawn = pd.DataFrame({name: random.uniform(*ends, 2 * count + 20) for name, ends in RANGES.items()})
    drawn = drawn.round(4)
    return drawn[lyrae.predict(**drawn, phases=1).status == "ok"][:count]


def stars(count):
    return pulsating_stars(count).rename_axis("id").reset_index()


def curves(count, points):
    """Stars in the LMC as OGLE sees them: four seasons of nights, with four fifths of the points in I."""
    random, parts = np.random.default_rng(SEED), []
    bands = np.where(np.arange(points) % 5, "I", "V")
    for number, star in enumerate(pulsating_stars(count).to_dict("records")):
        nights = 365 * random.integers(4, size=points) + random.integers(220, size=points)
        time = np.sort(2_455_000.5 + nights + random.uniform(0, 0.3, points))
        mag = lyrae.predict(**star, times=time, epoch=time[0] + random.random()).mag
        mag = np.where(bands == "V", mag["V"] + 0.27, mag["I"] + 0.16) + random.normal(18.55, 0.04, points)
        columns = {"id": f"star{number}", "time": time.round(5), "mag": mag.round(3)}
        parts.append(pd.DataFrame(columns | {"magerr": 0.04, "band": bands}))
    return pd.concat(parts)


def fits(count):
    """Fifty real fits, repeated."""
    rows = fit_many(curves(50, 200)).to_pandas()
    return rows.sample(count, replace=True, random_state=SEED).assign(id=np.arange(count))


def parameters(count):
    return stars(count).assign(mass_err=0.03, logl_err=0.03, teff_err=100, feh_err=0.2)


def catalogue(count):
    """The same stars as OGLE's web export lists them."""
    listed = stars(count)
    model = lyrae.predict(**listed[list(RANGES)], phases=100)
    shape = lyrae.fourier(model, convention="cosine")["I"]
    columns = {"ID": listed["id"], "P_1": model.period, "A_1": shape.amplitude}
    columns |= {band: model.mean(band) + 18.5 for band in "VI"}
    return pd.DataFrame(columns | {f"{n}_1": getattr(shape, n) for n in ("R21", "phi21", "R31", "phi31")})


def make(path):
    """Write the file that a name such as curves-1000-200.csv describes."""
    kind, *sizes = path.stem.split("-")
    globals()[kind](*map(int, sizes)).to_csv(path, index=False)
