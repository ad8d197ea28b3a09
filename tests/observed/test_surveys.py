"""Each survey's layout, written here from its documentation with one known star in it."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from astropy.io import fits
from astropy.table import Table
from pyarrow import parquet

from lyrae import InputError, fourier, read
from lyrae.observed import Channel, read_stars

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TDB_MINUS_UTC = 69.184 / 86400  # since 2017
GAIA_ID = 4591840421961893889


@pytest.fixture
def points(star):
    return tuple(star.observed(30, start=2458400.0).values())


def space_file(path, time, mag, quality, mission="TESS"):
    zero, flags = (2457000, "QUALITY") if mission == "TESS" else (2454833, "SAP_QUALITY")
    flux = (1e4 * 10 ** (-0.4 * (mag - 15))).astype("f4")
    columns = {
        "TIME": time + TDB_MINUS_UTC - zero,
        "SAP_FLUX": flux + 5e3,
        "PDCSAP_FLUX": flux,
        flags: quality,
    }
    table = fits.table_to_hdu(Table(columns | {"PDCSAP_FLUX_ERR": 0.02 * flux}, meta={"BJDREFI": zero}))
    fits.HDUList([fits.PrimaryHDU(header=fits.Header({"TELESCOP": mission})), table]).writeto(path)
    return path


def test_three_surveys_share_one_clock(star, save, tmp_path):
    ogle, ztf, tess = (star.observed(150, seed, start=2458000.0 + 200 * seed) for seed in range(3))
    files = [
        save("I/s.dat", "", ogle["time"] - 2450000, ogle["mag"], ogle["magerr"], separator=" "),
        save(
            "z.csv",
            "hmjd,mag,magerr,catflags,filterid",
            ztf["time"] - 2400000.5,
            ztf["mag"],
            "0.02",
            "0",
            "2",
        ),
        space_file(tmp_path / "t.fits", tess["time"], tess["mag"], np.zeros(150, int)),
    ]
    curve = read(files)
    assert curve.channels == (Channel("I", "ogle"), Channel("ztf_r", "ztf"), Channel("TESS", "tess", False))
    expected = np.sort([*ogle["time"], *ztf["time"], *tess["time"]])
    np.testing.assert_allclose(curve.time, expected, rtol=0, atol=1e-7)
    for fit in fourier(curve).values():
        assert fit.epoch / star.period % 1 == pytest.approx(0.626, abs=0.01)


@pytest.mark.parametrize(("mission", "band"), [("TESS", "TESS"), ("Kepler", "Kp")])
def test_space_fits(points, tmp_path, mission, band):
    time, mag, _ = points
    quality = np.array([1, 8192] + [0] * 28)  # an attitude tweak, and a harmless cosmic ray
    path = space_file(tmp_path / "s.fits", time, mag, quality, mission)
    curve = read(path)
    assert (curve.bands, curve.dropped) == ((band,), {"flagged": 1})
    np.testing.assert_allclose(curve.time, time[1:], rtol=0, atol=1e-7)
    assert np.ptp(curve.mag - mag[1:]) < 1e-5
    assert np.ptp(read(path, flux_column="sap_flux").mag) < 0.8 * np.ptp(curve.mag)


def test_gaia_layouts_agree(points, save, tmp_path):
    time, mag, _ = points
    flux, flags = 10 ** (-0.4 * (mag - 25)), ["true"] + ["false"] * 29
    gaia = time - 2455197.5
    header = (
        "source_id,transit_id,band,time,mag,flux,flux_error,rejected_by_photometry,rejected_by_variability"
    )
    tall = read(
        save(
            "long.csv", header, str(GAIA_ID), "1", ["G"] * 30 + ["BP"] * 30, [*gaia, *(gaia + 1e-3)],
            [*mag, *mag], [*flux, *flux], [*(flux / 100)] * 2, "false", flags + ["false"] * 30,
        )
    )  # fmt: skip
    columns = {
        "g_transit_time": gaia, "g_transit_mag": mag, "g_transit_flux": flux,
        "g_transit_flux_error": flux / 100,
        "bp_obs_time": gaia + 1e-3, "bp_mag": mag, "bp_flux": flux, "bp_flux_error": flux / 100,
        "rp_obs_time": mag * np.nan, "rp_mag": mag * np.nan, "variability_flag_g_reject": flags,
    }  # fmt: skip
    wide = save("wide.csv", ",".join(["source_id", *columns]), str(GAIA_ID), *columns.values())
    nested = pa.table(
        {"source_id": [GAIA_ID], "epochs": [{key: list(value) for key, value in columns.items()}]}
    )
    parquet.write_table(nested, tmp_path / "hats.parquet")
    assert (tall.id, len(tall), tall.dropped) == (str(GAIA_ID), 59, {"flagged": 1})
    np.testing.assert_allclose(tall.magerr, 0.010857, rtol=1e-4)
    assert (time[0] + 1e-3 - tall.time[0]) * 86400 == pytest.approx(69.2 + 20.4, abs=0.3)
    for other in map(read, (wide, tmp_path / "hats.parquet")):
        assert (other.id, list(other.band)) == (tall.id, list(tall.band))
        np.testing.assert_allclose([other.time, other.mag], [tall.time, tall.mag], rtol=1e-14)


def test_ztf_joins_ids_by_position(points, save):
    oid, ra, code = [11, 12, 13] * 10, [10.0, 10.0001, 10.01] * 10, ["zg", "zr", "zr"] * 10
    header = "oid,hjd,mag,magerr,catflags,filtercode,ra,dec"
    near, far = read_stars(save("z.csv", header, oid, *points, [32768] + [0] * 29, code, ra, "5.0"))
    assert (near.bands, len(near), near.dropped, len(far)) == (("ztf_g", "ztf_r"), 19, {"flagged": 1}, 10)


def test_nested_rows_are_stars(points):
    time, mag, error = points
    inner = pd.DataFrame({"hmjd": time - 2400000.5, "mag": mag, "magerr": error, "catflags": 0})
    for cells in ([inner, inner[:10]], [inner.to_dict("records"), inner[:10].to_dict("records")]):
        frame = pd.DataFrame(
            {"objectid": [1, 2], "filterid": [1, 1], "lightcurve": pd.Series(cells, dtype=object)}
        )
        assert [(c.id, len(c), c.bands) for c in read_stars(frame)] == [
            ("1", 30, ("ztf_g",)),
            ("2", 10, ("ztf_g",)),
        ]


def test_asassn_limits_and_cameras(points, save):
    time, mag, error = points
    mag, error = [">14.814", "99.990", *mag[2:]], ["99.990"] * 3 + list(error[3:])
    header = "HJD,UT Date,Camera,FWHM,Limit,mag,mag_err,flux(mJy),flux_err"
    curve = read(
        save("a.csv", header, time, "2018-10-08.5", ["ba", "bq"] * 15, "2", "17", mag, error, "3", "0.1")
    )
    assert (curve.dropped, set(curve.bands)) == ({"limit": 3}, {"V", "asassn_g"})
    header = "# Sky Patrol\n\nJD,Flux,Flux Error,Mag,Mag Error,Limit,FWHM,Filter,Quality"
    curve = read(save("b.csv", header, time, "3", "0.1", mag, error, "17", "2", "g", ["G"] * 29 + ["B"]))
    assert (curve.dropped, curve.bands) == ({"limit": 3, "flagged": 1}, ("asassn_g",))


def test_asas3_follows_each_block_s_aperture_order(tmp_path):
    errors = "MER_0 MER_1 MER_2 MER_3 MER_4 GRADE FRAME"
    (tmp_path / "a.txt").write_text(
        f"#cra= 1.5 01:30:00\n#cdec= -2.0 -02:00:00\n# HJD MAG_0 MAG_1 MAG_2 MAG_3 MAG_4 {errors}\n"
        "2122.8 10.0 10.1 10.2 10.3 10.4 .01 .02 .03 .04 .05 A 1\n"
        "2123.8 10.0 10.1 29.999 10.3 10.4 .01 .02 .03 .04 .05 C 2\n"
        f"#dataset= 2\n# HJD MAG_2 MAG_0 MAG_1 MAG_3 MAG_4 {errors}\n"
        "2124.8 10.25 10.0 10.1 10.3 10.4 .01 .02 .03 .04 .05 B 3\n"
        "2125.8 10.25 10.0 10.1 10.3 10.4 .01 .02 .03 .04 .05 D 4\n"
    )
    curve = read(tmp_path / "a.txt")
    assert (list(curve.mag), list(curve.magerr), curve.bands) == ([10.2, 10.25], [0.03, 0.03], ("V",))
    assert (curve.time[0], curve.known) == (2452122.8, {"ra": 22.5, "dec": -2.0})


@pytest.mark.parametrize("separator", [",", "\t"])
def test_aavso_download(points, save, separator):
    time, mag, _ = points
    header = "JD,Magnitude,Uncertainty,Band,Observer Code,Validation Flag,HJD,Star Name".replace(
        ",", separator
    )
    columns = time, ["<13.5", "14.2:", *mag[2:]], ["", "0.02"] * 15, ["V"] * 20 + ["Vis.", "TG"] * 5, "ABC"
    flags, names = ["Z"] * 29 + ["T"], ["X ARI", "X Ari"] * 15
    curve = read(save("a.txt", header, *columns, flags, "", names, separator=separator))
    assert (curve.id, curve.dropped) == ("X ARI", {"limit": 1, "flagged": 2})
    assert {c.band: c.calibrated for c in curve.channels} == {"V": True, "Vis": False, "TG": False}


@pytest.mark.parametrize("names", ["", "\n#NAME,DATE,MAG,MERR,FILT,TRANS,MTYPE,CNAME,NOTES"])
def test_aavso_upload(points, save, names):
    header = "#TYPE=EXTENDED\n#DELIM=,\n#DATE=HJD" + names
    curve = read(save("a.txt", header, "X Ari", *points, "SG", "NO", "STD", "na", "|VMAG=1|CMAG=2; ok"))
    assert (curve.id, curve.bands, curve.notes) == ("X Ari", ("sdss_g",), ())
    np.testing.assert_allclose(curve.time, points[0], rtol=1e-15)


def test_rubin(points):
    time, mag, _ = points
    flux = np.append(-5.0, 10 ** (-0.4 * (mag[1:] - 31.4)))
    forced = {"visit": np.arange(30), "band": ["r"] * 30, "psfFlux": flux, "psfFluxErr": np.abs(flux) / 50}
    forced["pixelFlags_saturatedCenter"] = np.arange(30) == 1
    visits = {"visit": np.arange(30)[::-1], "expMidptMJD": time[::-1] - 2400000.5 + 37 / 86400}
    with pytest.raises(InputError, match="Visit table"):
        read(forced)
    curve = read(forced, visits=visits)
    assert (curve.channels, curve.dropped) == (
        (Channel("lsst_r", "lsst"),),
        {"flux not positive": 1, "flagged": 1},
    )
    np.testing.assert_allclose([curve.time, curve.mag], [time[2:], mag[2:]], rtol=0, atol=1e-8)

    difference = forced | {
        "diaSourceId": np.arange(30),
        "midpointMjdTai": time - 2400000.5,
        "psfFlux": flux / 9,
    }
    with pytest.raises(InputError, match="difference flux"):
        read(difference)
    total = read(difference | {"scienceFlux": flux, "scienceFluxErr": forced["psfFluxErr"]})
    np.testing.assert_allclose(total.mag, mag[2:])


def test_sdss_wide_and_long(points, save):
    time, mag, error = points
    mjd = time - 2400000.5
    bands = [column for i in range(5) for column in (mjd, [-99.99, *(mag[1:] + i)], error)]
    wide = read(save("w.dat", "", "-20.5", "1.0", *bands, separator=" "))
    assert (wide.dropped, wide.known["ra"]) == ({"no magnitude": 5}, 339.5)
    np.testing.assert_allclose(wide.select("sdss_i").mag, mag[1:] + 3)
    tall = read(save("l.dat", "", mjd, "i", mag, error, separator=" "), survey="sdss")
    assert tall.bands == ("sdss_i",)
    np.testing.assert_allclose(tall.time, time, rtol=1e-15)


def test_difference_photometry_is_refused(points):
    with pytest.raises(InputError, match="difference images"):
        read({"jd": points[0], "magpsf": points[1], "fid": [1] * 30})
