"""What each survey's columns, clocks, flags and limits mean."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lyrae.observed.readers import clocks, layouts
from lyrae.observed.readers.clocks import Clock
from lyrae.observed.readers.options import ReadOptions
from lyrae.tables import numeric_column, text_column
from lyrae.tables.columns import plain_name

if TYPE_CHECKING:
    from astropy.table import Table

Names = tuple[str, ...]
LIMIT = "limit"


class Reject(NamedTuple):
    """Rows to drop, if the table has this column."""

    column: str
    test: Callable[[Table, str], np.ndarray]
    reason: str = "flagged"


def _one_of(*words: str) -> Callable[[Table, str], np.ndarray]:
    return lambda table, name: np.isin(np.strings.lower(text_column(table, name)), words)


def _bits(mask: int) -> Callable[[Table, str], np.ndarray]:
    return lambda table, name: np.nan_to_num(numeric_column(table, name)).astype(np.int64) & mask != 0


def _above(limit: float) -> Callable[[Table, str], np.ndarray]:
    return lambda table, name: numeric_column(table, name, unreadable="blank") > limit


_TRUE = _one_of("true", "t", "1", "1.0")


@dataclass(frozen=True)
class Survey:
    """One source of light curves. Names are in order of preference; the defaults suit a plain table."""

    name: str = ""
    marks: tuple[Names, ...] = ()  # a table is this survey's if it has all the columns of one of these
    reshape: Callable[[Table, ReadOptions], Table] | None = None
    time: dict[str, Clock] = field(default_factory=dict)  # tried before the usual names
    mag: Names = ("mag", "magnitude", "mags", "m")
    magerr: Names = (
        *("magerr", "mag_error", "magnitude_error", "magnitude_err", "e_mag", "err_mag", "dmag", "merr"),
        *("sigma_mag", "mag_unc", "uncertainty in magnitude", "uncertainty", "error", "err", "sigma"),
    )
    flux: Names = ("flux",)
    flux_zero: float | None = None  # the magnitude of unit flux, if the flux is calibrated
    band: Names = ("band", "filter", "passband", "bandpass", "filt", "phot_filter", "filter_name")
    only_band: str | None = None
    band_names: dict[str, str] = field(default_factory=lambda: {"Rc": "R", "Ic": "I"})
    standard_bands: Names | None = None  # those with a standard zero point; None for all
    id: Names = ("id", "star", "star_id", "star_name", "source_id", "object_id", "name", "object")
    same_star_arcsec: float = 0.0  # where one star has several ids, those this close are joined
    rejects: tuple[Reject, ...] = ()
    saturation: float = -np.inf  # magnitude
    refusal: str = ""


def _prefixed(prefix: str, letters: str = "ugrizy") -> dict[str, str]:
    return {letter: f"{prefix}_{letter}" for letter in letters}


PLAIN = Survey()
_SPACE = Survey(flux=("flux", "pdcsap_flux", "sap_flux"), mag=(), standard_bands=())
_KEPLER_FLAGS = _bits(1130799)  # lightkurve's default masks
_TESS_FLAGS = _bits(17087)
_AAVSO_SLOAN = {f"S{letter.upper()}": band for letter, band in _prefixed("sdss", "ugriz").items()}
_RUBIN_PIXEL_FLAGS = (
    "bad",
    "crCenter",
    "edge",
    "interpolatedCenter",
    "nodata",
    "saturatedCenter",
    "suspectCenter",
)

SURVEYS = (
    Survey("ogle", time={"time": clocks.HJD}),
    Survey("sdss", band_names=_prefixed("sdss"), time={"time": clocks.HMJD, "mjd": clocks.HMJD}),
    Survey("ps1", band_names=_prefixed("ps1")),
    Survey(
        "gaia",
        marks=(("g_transit_time",), ("transit_id", "band"), ("rejected_by_photometry", "band")),
        reshape=layouts.gaia_bands,
        time={"time": Clock(2455197.5, "tcb")},
        id=("source_id", *PLAIN.id),
        rejects=(Reject("rejected_by_photometry", _TRUE), Reject("rejected_by_variability", _TRUE)),
    ),
    Survey(
        "ztf",
        marks=(("catflags",), ("filtercode", "mag"), ("hmjd", "filterid")),
        band=("filtercode", "filterid", *PLAIN.band),
        band_names={code: f"ztf_{x}" for i, x in enumerate("gri", 1) for code in (x, f"z{x}", str(i))},
        id=(*PLAIN.id[:3], "oid", "objectid", "row"),
        same_star_arcsec=1.5,
        rejects=(Reject("catflags", _bits(-1)),),
        saturation=12.5,
    ),
    Survey(
        "ztf_difference",
        marks=(("magpsf", "fid"), ("forcediffimflux",)),
        refusal="ZTF alerts and forced photometry measure difference images, not the star's total "
        "brightness: download its light curve from IRSA instead",
    ),
    Survey(
        "asassn",
        marks=(("camera", "mag_err", "flux_err"), ("limit", "fwhm", "mag")),
        reshape=layouts.asassn_filters,
        # Sky Patrol 2 does not say whether its JD is heliocentric, so it is left as it is.
        time={"hjd": clocks.HJD, "jd": clocks.HJD},
        band_names=_prefixed("asassn", "g"),
        id=("asas_sn_id", *PLAIN.id),
        rejects=(
            Reject("mag_err", _above(99), LIMIT),
            Reject("mag_error", _above(99), LIMIT),
            Reject("quality", _one_of("b")),
        ),
        saturation=10.0,
    ),
    Survey(
        "asas3",
        marks=(("mag_0", "mer_0", "grade"),),
        reshape=layouts.asas3_aperture,
        only_band="V",
        rejects=(Reject("mag", _above(29.9), "no magnitude"), Reject("grade", _one_of("c", "d", "e", "f"))),
    ),
    Survey(
        "catalina",
        marks=(("masterid", "mag"), ("mag", "mjd", "blend")),
        only_band="V",
        standard_bands=(),  # unfiltered, and only roughly V
        id=("inputid", "masterid", "id"),
        same_star_arcsec=3.0,
        rejects=(Reject("blend", _bits(-1)),),
        saturation=12.0,
    ),
    Survey(
        "ptf",
        marks=(("mag_autocorr",),),
        mag=("mag_autocorr",),
        magerr=("magerr_auto",),
        band=("fid",),
        band_names={"1": "ptf_g", "2": "ptf_R"},
        id=("oid",),
        same_star_arcsec=1.5,
        rejects=(Reject("goodflag", _one_of("0", "0.0")),),
        saturation=14.0,
    ),
    Survey(
        "aavso",
        marks=(("observer code", "magnitude"), ("merr", "filt", "mtype")),
        time={"jd": clocks.JD},  # the HJD column is mostly empty
        band_names={"Vis.": "Vis", **_AAVSO_SLOAN},
        standard_bands=(*"UBVRIJH", *_AAVSO_SLOAN.values()),
        id=("star name", "name"),
        rejects=(
            Reject("validation flag", _one_of("t", "d")),
            Reject("measurement method", _one_of("dif"), "differential"),
            Reject("mtype", _one_of("dif"), "differential"),
        ),
    ),
    replace(
        _SPACE,
        name="kepler",
        marks=(("sap_flux", "sap_quality"), ("pdcsap_flux", "sap_quality")),
        time={"time": Clock(2454833.0, "tdb")},
        only_band="Kp",
        rejects=(Reject("sap_quality", _KEPLER_FLAGS), Reject("quality", _KEPLER_FLAGS)),
    ),
    replace(
        _SPACE,
        name="tess",
        marks=(("sap_flux", "quality"), ("pdcsap_flux", "quality")),
        time={"time": Clock(2457000.0, "tdb")},
        only_band="TESS",
        rejects=(Reject("quality", _TESS_FLAGS),),
    ),
    Survey(
        "lsst",
        marks=(("psfflux", "band"), ("scienceflux", "band")),
        reshape=layouts.rubin_times,
        time=dict.fromkeys(("midpointMjdTai", "expMidptMJD"), Clock(clocks.MJD_ZERO, "tai", on_earth=True)),
        mag=(),
        flux=("scienceFlux", "psfFlux"),
        flux_zero=31.4,
        band_names=_prefixed("lsst"),
        id=("objectId", "diaObjectId", *PLAIN.id),
        rejects=tuple(
            Reject(flag, _TRUE)
            for flag in ("psfFlux_flag", "invalidPsfFlag", *(f"pixelFlags_{x}" for x in _RUBIN_PIXEL_FLAGS))
        ),
    ),
)
BY_NAME = {survey.name: survey for survey in SURVEYS}
BY_NAME |= {"k2": BY_NAME["kepler"], "rubin": BY_NAME["lsst"]}
_MARKS = [({plain_name(name) for name in mark}, survey) for survey in SURVEYS for mark in survey.marks]


def recognise(table: Table) -> Survey | None:
    """The survey that a table's header or columns point to, if any."""
    mission = str(table.meta.get("TELESCOP", table.meta.get("MISSION", ""))).lower()
    if mission in ("kepler", "k2", "tess"):
        return BY_NAME[mission]
    columns = set(map(plain_name, table.colnames))
    return next((survey for mark, survey in _MARKS if mark <= columns), None)


def survey_named(name: str) -> Survey:
    """A known survey, or a plain one that only carries the name."""
    return BY_NAME.get(plain_name(name)) or Survey(name)
