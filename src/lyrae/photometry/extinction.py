"""How much interstellar dust dims each band."""

from functools import cache

from lyrae.photometry.bands import band_names

# Equations 10 and 11 of Kumar et al. (2023), after Schlegel et al. (1998).
_PAPER = {"V": 3.32, "I": 1.94}
# E(V-I) / E(B-V)
V_I_PER_B_V = _PAPER["V"] - _PAPER["I"]

# Approximate mean wavelengths, in microns, of the light of an F star in each band.
WAVELENGTHS = {
    "U": 0.366, "B": 0.440, "V": 0.548, "R": 0.645, "I": 0.798, "J": 1.235, "H": 1.650, "Ks": 2.160,
    "G": 0.600, "BP": 0.505, "RP": 0.765, "TESS": 0.775, "Kp": 0.615, "asassn_g": 0.475,
    "sdss_u": 0.360, "sdss_g": 0.470, "sdss_r": 0.616, "sdss_i": 0.748, "sdss_z": 0.890,
    "ps1_g": 0.484, "ps1_r": 0.618, "ps1_i": 0.752, "ps1_z": 0.867, "ps1_y": 0.962,
    "ztf_g": 0.477, "ztf_r": 0.639, "ztf_i": 0.784,
    "lsst_u": 0.372, "lsst_g": 0.478, "lsst_r": 0.619, "lsst_i": 0.753, "lsst_z": 0.867, "lsst_y": 0.973,
}  # fmt: skip


@cache
def extinction_ratio(band: str) -> float:
    """A(band) / E(B-V): the paper's values in V and I, elsewhere Gordon et al. (2023) scaled to that V."""
    if band_names([band])[0] in _PAPER:
        return _PAPER[band]
    from astropy import units
    from dust_extinction.parameter_averages import G23

    here, visual = G23(Rv=3.1)([WAVELENGTHS[band], WAVELENGTHS["V"]] * units.micron)
    return float(_PAPER["V"] * here / visual)
