"""The models' radial velocities against Gaia DR3's, for RRab stars of the same period and G amplitude.

python benchmarks/fit_velocities.py
"""

import numpy as np
from astropy.stats import mad_std
from common import DATA

import lyrae
from lyrae.inference.aligning import models_with_period
from lyrae.inference.harmonics import VELOCITY, VELOCITY_UNIT, model_series
from lyrae.inference.priors import Priors
from lyrae.tables import numeric_column, read_table


def main():
    table = read_table(DATA / "observations" / "gaia_dr3_rv" / "rrab_g_X_rv_gpr_param.dat")
    table = table[numeric_column(table, "remark", unreadable="blank") == 1]
    emulator, ratios = lyrae.load_emulator(), []
    for star in table:
        features = models_with_period(Priors(emulator, {}), 0, star["period"])[1]
        series = model_series(emulator, features, 0, ("G", VELOCITY))
        light, speed = np.hypot(series[..., 1], series[..., 2]).T
        if (alike := np.abs(light - star["A1"]) < 0.015).any():
            ratios.append(star["A1_rv"] / (VELOCITY_UNIT * np.median(speed[alike])))
    print(f"{len(ratios)} of {len(table)} stars have models; first harmonic, star over model:")
    print(f"median {np.median(ratios):.3f}, robust scatter {mad_std(ratios):.3f}")


if __name__ == "__main__":
    main()
