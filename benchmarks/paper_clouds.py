"""Section 5 of the paper: the parameters of Bellinger et al. (2020) against OGLE's stars.

python benchmarks/paper_clouds.py
"""

import time

import numpy as np
from common import DATA, ROOT
from ogle_stars import LMC_CATALOGUE, OBSERVATIONS

import lyrae
from lyrae.inference import compare
from lyrae.inference.comparison import differences, wrapped
from lyrae.plots.canvas import save
from lyrae.plots.populations import plot_comparison
from lyrae.tables import read_table

SHAPES = ("amplitude", "R21", "R31", "phi21", "phi31")
FIGURES = ROOT / "docs" / "figures"


def summarise(label, cloud, observations, **options):
    start = time.process_time()
    parameters = OBSERVATIONS / "bellinger2020" / f"ML-OGLE_{cloud}_RRL.dat"
    table = compare(parameters, observations, **options)
    print(f"{label}: {time.process_time() - start:.1f} s\n ", lyrae.distance(table))
    for band in "IV":
        rows = table[table["band"] == band]
        changes = {name: differences(rows, name) for name in SHAPES}
        medians = {name: round(float(np.median(each)), 3) for name, each in changes.items() if len(each)}
        mapped = np.isfinite(rows["band_modulus"])
        print(f"  {band}: {np.sum(rows['status'] == 'ok')} of {len(rows)} ok; model - star {medians}")
        if mapped.any():
            print(
                f"  {mapped.sum()} on the map: median modulus {np.median(rows['band_modulus'][mapped]):.3f}"
            )
    return table


def main():
    print(lyrae.load_emulator().name)
    dust = OBSERVATIONS / "reddening" / "ra_dec_exts_mult_matches.dat"
    smc = OBSERVATIONS / "ogle4_lmc" / "o4rrab_smc_gpr_param.dat"
    for cloud, catalogue, options in (("LMC", LMC_CATALOGUE, {"reddening": dust}), ("SMC", smc, {})):
        table = summarise(cloud, cloud, catalogue, **options)
        save(plot_comparison(table[table["band"] == "I"]), FIGURES / f"paper_{cloud.lower()}_shapes.png")
        save(lyrae.distance(table).plot(), FIGURES / f"paper_{cloud.lower()}_distance.png")
        summarise(f"{cloud}, luminosity from the period", cloud, catalogue, from_period="logl")
    summarise("LMC light curves", "LMC", sorted((OBSERVATIONS / "ogle3_lmc").glob("?/*.dat")))
    printed = read_table(DATA / "reference" / "paper_table6.csv")
    for band in "IV":
        rows = printed[printed["band"] == band]
        names = ("A", *SHAPES[1:])
        medians = {n: round(float(np.median(wrapped(rows[f"{n}_ann"] - rows[f"{n}_obs"]))), 3) for n in names}
        print(f"the {len(rows)} printed rows of Table 6 in {band}: {medians}")


if __name__ == "__main__":
    main()
