"""Fourier parameters against published ones, [Fe/H] against spectra, and the error bars.

Run `python benchmarks/fourier.py`. It takes a few seconds.
"""

from collections import Counter

import numpy as np
from common import DATA
from threadpoolctl import threadpool_limits

from lyrae import fourier
from lyrae.observed import measure_curves, photometric_feh, read_stars
from lyrae.tables import numeric_column, read_table

OBSERVATIONS = DATA / "observations"


def difference(name, ours, theirs):
    return (ours - theirs + np.pi) % (2 * np.pi) - np.pi if name.startswith("phi") else ours - theirs


def summary(values):
    """The median, and the standard deviation as the median absolute deviation gives it."""
    values = values[np.isfinite(values)]
    middle = np.median(values)
    scatter = 1.4826 * np.median(np.abs(values - middle))
    return f"{len(values):5} stars, median {middle:+.3f}, scatter {scatter:.3f}"


def against_ogle():
    print("OGLE-III I curves, less the OGLE-IV catalogue (other data of the same stars)")
    catalogue = read_table(OBSERVATIONS / "ogle4_lmc" / "OGLE_LMC_RRLyr_RRab.txt")
    files = {file.stem: file for file in (OBSERVATIONS / "ogle3_lmc" / "I").iterdir()}
    catalogue = catalogue[np.isin(catalogue["ID"], list(files))]
    fits = [fourier(curve, convention="cosine") for curve in read_stars([files[i] for i in catalogue["ID"]])]
    print(f"  {dict(Counter(fit.status for fit in fits))}")
    columns = {"mean": "I", "amplitude": "A_1"} | {
        name: f"{name}_1" for name in ("R21", "phi21", "R31", "phi31")
    }
    for name, column in columns.items():
        theirs = np.where(catalogue[column] > 0, catalogue[column], np.nan)
        ours, errors = ([getattr(fit, key) for fit in fits] for key in (name, f"{name}_err"))
        misses = difference(name, np.array(ours), theirs)
        print(f"  {name:9} {summary(misses)}, our error {np.nanmedian(errors):.3f}")


def against_paper():
    print("Order 5, less the observed columns of Table 6 of Kumar et al. (2023), five LMC stars a band")
    table = read_table(DATA / "reference" / "paper_table6.csv")
    for band in "IV":
        rows = table[(table["band"] == band) & np.strings.startswith(table["id"], "LMC")]
        folder = OBSERVATIONS / "ogle3_lmc" / band
        curves = read_stars([folder / f"OGLE-LMC-RRLYR-{star[4:]}.dat" for star in rows["id"]])
        fits = [fourier(curve, period, 5) for curve, period in zip(curves, rows["P"], strict=True)]
        # The table's mean is A0, and its amplitude is the range of the raw points.
        for name in ("magnitude_mean", "amplitude", "R21", "phi21", "R31", "phi31"):
            column = {"amplitude": "A", "magnitude_mean": "mean"}.get(name, name) + "_obs"
            ours, errors = (np.array([getattr(fit, key) for fit in fits]) for key in (name, f"{name}_err"))
            miss = difference(name, ours, np.array(rows[column]))
            sigmas = np.abs(miss) / np.hypot(errors, rows[f"e_{column}"])
            print(f"  {band} {name:14} median {np.median(miss):+.3f}, worst {sigmas.max():.1f} sigma")


def metallicities():
    print("Photometric [Fe/H]")
    smc = read_table(OBSERVATIONS / "ogle4_lmc" / "o4rrab_smc_gpr_param.dat")
    smc = smc[smc["A1"] > 0]
    period, first, second, phi31 = (numeric_column(smc, name) for name in ("period", "A1", "A2", "phi31"))
    feh, _ = photometric_feh("I", period, {"A1": first, "R21": second / first, "phi31": phi31})
    print(f"  I relation, less the SMC table's FeH_S05 {summary(feh - numeric_column(smc, 'FeH_S05'))}")

    folder = OBSERVATIONS / "asas_I_specfeh"
    spectra = {}
    for table in map(read_table, sorted(folder.glob("*.dat"))):
        values = numeric_column(table, "feh") + numeric_column(table, "shift")
        for star, value in zip(table["ID_ASAS"], values, strict=True):
            spectra.setdefault(star, []).append(value)
    curves = [c for c in read_stars(sorted((folder / "photometry").iterdir()), band="I") if c.id in spectra]
    misses = np.array([fourier(curve).feh - np.nanmean(spectra[curve.id]) for curve in curves])
    print(f"  ASAS I curves, less high-resolution spectra {summary(misses)}")

    folder = OBSERVATIONS / "field_monson2017"
    stars, table = read_stars(folder / "field.csv"), read_table(folder / "field_pulsation.csv")
    fits = [fourier(stars[star].select("V"), period) for star, period in table["Star", "Period (Days)"]]
    misses = np.array([fit.feh for fit in fits]) - table["Metallicity"]
    print(f"  Monson et al. (2017) V curves, less their table {summary(misses)}")
    print(f"    given for {np.isfinite(misses[table['Class'] != 'RRab']).sum()} stars that are not RRab")


def error_bars():
    print("Share of 300 simulated stars within one sigma of the truth, at the chosen order")
    random, names = np.random.default_rng(0), ("mean", "amplitude", "R21", "phi21", "phi31", "rise_time")
    for points in (30, 300):
        within = []
        for _ in range(300):
            skew, days = random.uniform(0.3, 0.8), random.uniform(0, 1000, points)
            truth = measure_curves(skewed_wave(np.arange(1000) / 1000, skew))
            mag = skewed_wave(days / 0.6, skew) + random.normal(0, 0.04, points)
            fit = fourier({"time": days, "mag": mag, "magerr": 0.04}, 0.6)
            misses = [difference(name, getattr(fit, name), truth[name]) for name in names]
            within.append(np.abs(misses) < [getattr(fit, f"{name}_err") for name in names])
        shares = zip(names, np.mean(within, axis=0), strict=True)
        print(f"  {points:3} points:", ", ".join(f"{name} {share:.0%}" for name, share in shares))


def skewed_wave(phase, skew):
    """A sinusoid that becomes a sawtooth as `skew` goes from 0 to 1."""
    angle = 2 * np.pi * phase
    return 15 + 0.3 * np.arctan2(skew * np.sin(angle), 1 + skew * np.cos(angle)) / skew


if __name__ == "__main__":
    with threadpool_limits(1):
        against_ogle()
        against_paper()
        metallicities()
        error_bars()
