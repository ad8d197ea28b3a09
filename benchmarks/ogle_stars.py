"""The OGLE-III light curves of RRab stars in the LMC, with their OGLE-IV periods."""

from dataclasses import replace

from common import DATA

from lyrae.inference.catalogues import as_catalogue
from lyrae.observed import read_stars
from lyrae.tables import read_table

OBSERVATIONS = DATA / "observations"
LMC_CATALOGUE = OBSERVATIONS / "ogle4_lmc" / "OGLE_LMC_RRLyr_RRab.txt"


def load_ogle_stars():
    """The stars that have both V and I, each with `known["period"]`."""
    catalogue = as_catalogue(read_table(LMC_CATALOGUE))
    periods = dict(zip(catalogue.ids, catalogue.known["period"].tolist(), strict=True))
    files = [file for file in sorted((OBSERVATIONS / "ogle3_lmc").glob("?/*.dat")) if file.stem in periods]
    curves = (curve for curve in read_stars(files) if len(curve.bands) == 2)
    return [replace(curve, known={"period": periods[curve.id]}, notes=()) for curve in curves]
