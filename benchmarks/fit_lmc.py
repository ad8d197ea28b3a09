"""Fits of the LMC's RRab stars, given only their periods. Nothing is calibrated on these stars.

python benchmarks/fit_lmc.py
"""

import time
from collections import Counter

import numpy as np
from common import ROOT
from ogle_stars import load_ogle_stars
from tqdm import tqdm

import lyrae
from lyrae.inference.comparison import wrapped
from lyrae.observed import measure_curves
from lyrae.plots.canvas import save

FIGURES = ROOT / "docs" / "figures"
SHAPES = ("amplitude", "R21", "R31", "phi21", "phi31")


def shape_offsets(result):
    """The posterior mean of physical model minus star, in I and V. Model error is not added."""
    sample = {name: result.samples[name][:64] for name in result.posterior.priors.stellar}
    models = lyrae.predict(**sample, mode=result.mode, bands="I,V", phases=128)
    seen = lyrae.fourier(result.curve, result.period, 5)
    offsets = []
    for band in "IV":
        shapes = measure_curves(models.mag[band], 5)
        offsets.append([np.mean(wrapped(shapes[name] - getattr(seen[band], name))) for name in SHAPES])
    return offsets


def main():
    curves, fits = load_ogle_stars(), []
    start = time.process_time()
    for curve in tqdm(curves, "fitting"):
        try:
            fits.append(lyrae.fit(curve))
        except lyrae.InputError as error:
            print(curve.id, error)
    print(f"{lyrae.load_emulator().name}: {len(curves)} stars in {time.process_time() - start:.1f} s")
    print(Counter(fit.status for fit in fits), Counter(fit.mode for fit in fits))
    good = [fit for fit in fits if fit.status == "ok"]
    print(whole := lyrae.distance(fits), "\nonly ok:", lyrae.distance(good))
    print("median", np.median(whole.moduli[whole.kept]))
    print(
        {
            name: round(np.median([fit.row[name] for fit in good]), 3)
            for name in ("ebv", "feh", "mass", "teff", "distance_modulus_err")
        }
    )
    offsets = np.array([shape_offsets(fit) for fit in good])
    for index, band in enumerate("IV"):
        for label, values in (("median", offsets[:, index]), ("median absolute", abs(offsets[:, index]))):
            print(band, label, dict(zip(SHAPES, np.nanmedian(values, axis=0).round(3).tolist(), strict=True)))
    save(whole.plot(), FIGURES / "fit_lmc.png")
    print(f"robust scatter {whole.robust_scatter:.3f}")
    example = next(fit for fit in fits if fit.id.endswith("00082"))
    print(example)
    save(example.plot(), FIGURES / "fit_star.png")
    save(example.corner(), FIGURES / "fit_corner.png")


if __name__ == "__main__":
    main()
