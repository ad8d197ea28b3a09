"""The field RR Lyrae stars of Monson et al. (2017), with Gaia DR3 parallaxes.

They are split as in field_shapes.py: in each class, stars alternate in alphabetical order between a half
that chose the convection and sets the model error, and a half that is held out.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from common import DATA

from lyrae.observed import LightCurve, read_stars

# The median offset of Gaia EDR3 parallaxes from those of quasars (Lindegren et al. 2021), in mas.
PARALLAX_OFFSET = 0.017
# Its uncertainty for stars this bright, which all the stars share.
PARALLAX_OFFSET_ERROR = 0.01


@dataclass
class Calibrator:
    curve: LightCurve
    mode: str
    choosing: bool
    period: float
    feh: float
    ebv: float
    parallax: float  # mas, corrected; NaN if Gaia has none
    parallax_err: float

    @property
    def modulus(self):
        return 10 - 5 * np.log10(self.parallax)

    @property
    def modulus_err(self):
        return 5 / np.log(10) * self.parallax_err / self.parallax


def load_calibrators():
    folder = DATA / "observations" / "field_monson2017"
    points = pd.read_csv(folder / "field.csv", header=0, names=["id", "hjd", "mag", "magerr", "band"])
    curves = read_stars(points)
    reddening = pd.read_csv(folder / "field_parallax.csv", index_col="Star")["E(B - V)"]
    gaia = pd.read_csv(folder / "milky_way_rrl.csv", index_col=0).reindex(reddening.index)
    listed = pd.read_csv(folder / "field_pulsation.csv").sort_values("Star")
    stars = []
    for kind, mode in (("RRab", "F"), ("RRc", "1O")):
        for place, (name, period, _, feh) in enumerate(listed[listed.Class == kind].to_numpy()):
            parallax, error = gaia.loc[name].iloc[2:4]
            curve = replace(curves[name], notes=())
            stars.append(
                Calibrator(
                    curve,
                    mode,
                    place % 2 == 0,
                    period,
                    feh,
                    reddening[name],
                    parallax + PARALLAX_OFFSET,
                    error,
                )
            )
    return stars
