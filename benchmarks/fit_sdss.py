"""Fits in ugriz, which nothing was calibrated on, beside the types and distances of Sesar et al. (2010)."""

from collections import Counter

import numpy as np
from astropy.stats import mad_std
from common import DATA

from lyrae.inference import fit_many
from lyrae.tables import read_table

FOLDER = DATA / "observations" / "sdss_s82"
# Their extinction in r, over the E(B-V) of the map that it comes from.
R_PER_EBV = 2.751


def main():
    listed = (
        read_table(FOLDER / "table2.dat")
        .to_pandas()
        .merge(read_table(FOLDER / "table3.dat").to_pandas(), on="id")
    )
    fits = fit_many(FOLDER / "table1").to_pandas().merge(listed, on="id")
    ok = fits[fits["status"] == "ok"]
    print(f"{len(fits)} stars: {dict(Counter(fits['status']))}")
    print(f"their type and our mode, where ok: {dict(Counter(zip(ok['type'], ok['mode'], strict=True)))}")
    rrab = ok[ok["type"] == "ab"]
    for name, change in {
        "distance_modulus": rrab["distance_modulus"] - 5 * np.log10(100 * rrab["d"]),
        "ebv": rrab["ebv"] - rrab["rExt"] / R_PER_EBV,
    }.items():
        print(
            f"{name} of {len(rrab)} RRab, less theirs: median {np.median(change):+.3f}, robust scatter "
            f"{mad_std(change):.3f}, our error {rrab[f'{name}_err'].median():.3f}"
        )
    print(f"our systematic error {rrab['distance_modulus_sys'].median():.3f}")


if __name__ == "__main__":
    main()
