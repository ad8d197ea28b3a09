import numpy as np
import pandas as pd
import pytest

from lyrae.errors import InputError
from lyrae.photometry.bands import BANDS, band_names
from lyrae.photometry.bolometric import bolometric_corrections, magnitudes
from lyrae.star import composition, feh_of

# Willmer (2018), and Casagrande & VandenBerg (2018) for G.
SUN = {"B": 5.44, "V": 4.81, "R": 4.43, "I": 4.10, "J": 3.67, "H": 3.32, "Ks": 3.27, "G": 4.67}
SUN_AB = {"sdss_g": 5.11, "sdss_r": 4.65, "sdss_i": 4.53, "sdss_z": 4.50}


@pytest.mark.parametrize(("known", "tolerance"), [(SUN, 0.02), (SUN_AB, 0.03)])
def test_the_sun(known, tolerance):
    found = magnitudes(list(known), np.ones(1), np.ones(1), 1.0, 0.0)
    assert np.concatenate(list(found.values())) == pytest.approx(list(known.values()), abs=tolerance)


def test_corrections_agree_with_marcs(shared_data):
    marcs = pd.read_csv(shared_data / "reference/marcs_bc/marcs_bc_bvri.csv")
    ours = bolometric_corrections("BVRI", marcs.FeH, marcs.Teff, marcs.logg)
    # That table puts the Sun at Mbol = 4.75, and we at 4.74.
    difference = ours + 0.01 - marcs[["BC_B", "BC_V", "BC_R", "BC_I"]].to_numpy().T
    assert np.abs(difference.mean(axis=1)).max() < 0.02
    assert difference.std(axis=1).max() < 0.02


def test_every_band_brightens_with_temperature_at_fixed_radius():
    teff = np.linspace(5000, 9000, 41)
    for band, mag in magnitudes(BANDS, 30 * (teff / 5772) ** 4, np.sqrt(30.0), 0.65, -1.5).items():
        assert np.all(np.diff(mag) < 0), band


def test_band_names_keep_their_case():
    assert band_names("V, I,V") == ("V", "I")
    with pytest.raises(InputError, match="say which you mean: sdss_i, ps1_i"):
        band_names("i")


def test_the_papers_rule_for_z():
    z, y = composition(feh=-1.0, y=0.245, alpha_fe=0)
    assert np.log10(z / (1 - y - z)) - np.log10(0.0122 / 0.7392) == pytest.approx(-1)


@pytest.mark.parametrize("helium", [{}, {"y": 0.28}, {"x": 0.72}])
def test_feh_survives_the_round_trip(helium):
    feh = np.linspace(-3, 0.2, 33)
    assert feh_of(*composition(feh=feh, **helium)) == pytest.approx(feh, abs=1e-5)


def test_default_helium_and_alpha():
    z, y = composition(feh=-1.5)
    assert y == pytest.approx(0.245 + 1.4 * z)
    assert np.log10(z / composition(feh=-1.5, alpha_fe=0)[0]) == pytest.approx(0.21, abs=0.01)
