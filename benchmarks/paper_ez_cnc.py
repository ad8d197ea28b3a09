"""EZ Cnc: the model of the paper's Table 7, against its Table 8 and the star's ASAS light curve.

python benchmarks/paper_ez_cnc.py
"""

import warnings

import numpy as np
from common import DATA, ROOT

import lyrae
from lyrae.inference import compare
from lyrae.inference.catalogues import MEASURED
from lyrae.inference.comparison import wrapped
from lyrae.observed import measure_curves
from lyrae.plots.canvas import save

# Table 7 of Kumar et al. (2023), from Wang et al. (2021).
STAR = {"mass": 0.48, "logl": np.log10(42), "teff": 6846.0, "x": 0.741, "z": 0.006}
ERRORS = {"mass_err": 0.03, "logl_err": 2 / 42 / np.log(10), "teff_err": 50.0, "z_err": 0.002}
# The paper's extinction-corrected mean V, its reddening, and the period of the ASAS data.
MEAN_V, EBV, PERIOD = 11.988, 0.027, 0.545785


def parsecs(modulus, error):
    distance = 10 ** (modulus / 5 + 1)
    return f"{modulus:.3f} +- {error:.3f} mag, {distance:.0f} +- {distance * error * np.log(10) / 5:.0f} pc"


def main():
    with warnings.catch_warnings(action="ignore"):
        curve = lyrae.read(DATA / "observations/asas_I_specfeh/photometry/085258+2348.0.lc", band="I")
    parameters = {name: [value] for name, value in (STAR | ERRORS).items()}
    row = compare(parameters | {"id": [curve.id], "period": [PERIOD], "ebv": [EBV]}, curve, draws=1000)[0]
    print(lyrae.load_emulator().name, row["status"], f"model period {row['model_period']:.4f} d")
    rng = np.random.default_rng(0)
    drawn = {name: rng.normal(value, ERRORS.get(f"{name}_err", 0), 1000) for name, value in STAR.items()}
    spread = measure_curves(lyrae.predict(**drawn, mode="F", bands="V", phases=256).mag["V"])
    model = measure_curves(lyrae.predict(**STAR, mode="F", bands="V").mag["V"])
    for name in MEASURED:
        sides = [f"{row[f'{name}_{s}']:.3f} +- {row[f'{name}_{s}_err']:.3f}" for s in ("obs", "model")]
        error = np.nanstd(wrapped(spread[name] - model[name]))
        print(f"{name:10} V model {model[name]:.3f} +- {error:.3f}; I star, model {sides}")
    print("from V:", parsecs(MEAN_V - model["mean"], np.nanstd(spread["mean"])))
    print("from I:", parsecs(row["band_modulus"], row["band_modulus_err"]))
    result = lyrae.fit(curve, PERIOD, ebv=EBV)
    print(result, "\nfit to I:", parsecs(result.distance_modulus, result.distance_modulus_err))
    save(result.plot(), ROOT / "docs" / "figures" / "paper_ez_cnc.png")


if __name__ == "__main__":
    main()
