"""Plain tables, objects, bad rows, clocks and many stars."""

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.coordinates import EarthLocation, SkyCoord
from astropy.table import MaskedColumn, Table
from astropy.time import Time
from astropy.timeseries import TimeSeries
from astropy.utils import iers

from lyrae import InputError, find_period, read
from lyrae.observed import read_stars
from lyrae.observed.readers import assemble, clocks, stars


def assert_points(curve, columns, rows=slice(None), tolerance=1e-8):
    for name in ("time", "mag", "magerr"):
        np.testing.assert_allclose(getattr(curve, name), columns[name][rows], rtol=0, atol=tolerance)


def test_missing_values_are_dropped_and_counted(star, save):
    good = star.observed()
    time, mag, error = (list(values) for values in good.values())
    mag[0], error[1], time[2] = "NaN", "inf", ""
    error[3:6] = 0, -1, 9999
    mag[6], mag[7] = 99.99, "cloud"
    curve = read(save("s.csv", "time,mag,magerr", time, mag, error))
    assert_points(curve, good, slice(8, None))
    assert curve.dropped == {"no time": 1, "no magnitude": 2, "not a number": 1, "bad error": 4}


@pytest.mark.parametrize("hidden", [np.nan, 0.0])
def test_masked_rows_are_dropped_whatever_they_hide(star, hidden):
    good = star.observed()
    mask = np.arange(200) % 7 == 0
    curve = read(Table(good | {"mag": MaskedColumn(np.where(mask, hidden, good["mag"]), mask=mask)}))
    assert_points(curve, good, ~mask)


def test_no_errors_means_equal_weights_and_a_notice(star):
    good = star.observed()
    with pytest.warns(UserWarning, match="equal weights"):
        curve = read({"time": good["time"], "mag": good["mag"]})
    assert np.isnan(curve.magerr).all()
    assert find_period(curve).period == pytest.approx(star.period, rel=1e-5)


def test_other_array_types(star):
    good = star.observed()
    odd = {
        "time": good["time"].astype(">f8"),
        "mag": good["mag"].astype("f4"),
        "magerr": list(good["magerr"]),
    }
    assert_points(read(odd), good, tolerance=1e-6)
    assert find_period(odd).period == pytest.approx(find_period(good).period, rel=1e-9)
    with pytest.raises(InputError, match="single precision"):
        read(good | {"time": good["time"].astype("f4")})


@pytest.mark.filterwarnings("ignore:.*not heliocentric")
def test_astropy_and_pandas_objects_are_read_and_left_unchanged(star):
    good = star.observed()
    times = Time(good["time"], format="jd")
    series = TimeSeries(
        time=times, data={"mag": good["mag"] * u.mag, "magerr": 1000 * good["magerr"] * u.mmag}
    )
    frame = pd.DataFrame(good)[::-1]
    dated = pd.DataFrame(good | {"time": times.datetime64}).set_index("time")
    for source in (series, frame, dated, good | {"time": times.isot}):
        assert_points(read(source), good, tolerance=1e-7)
    assert frame.equals(pd.DataFrame(good)[::-1])
    assert series["magerr"].unit == u.mmag
    assert_points(read(good | {"time": 24 * good["time"] * u.hour}), good)


def test_unusual_columns_are_named_by_options(star):
    good = star.observed()
    table = Table([*good.values(), ["I", "i"] * 100], names=["when", "bright", "doubt", "glass"])
    with pytest.raises(InputError, match=r"when, bright.*time_column"):
        read(table)
    curve = read(table, time_column="when", mag_column="bright", error_column="doubt", band_column="glass")
    assert_points(curve, good)
    assert curve.bands == ("I", "i")
    assert read(good, band="g", survey="ps1").bands == ("ps1_g",)


@pytest.mark.parametrize("level", [1.0, 15.0, 5000.0])
def test_bare_flux_is_never_silently_magnitudes(star, save, level):
    good = star.observed()
    flux = level * 10 ** (-0.4 * (good["mag"] - 15))
    path = save("s.dat", "", good["time"], flux, flux * 0.02 / 1.0857362, separator=" ")
    with pytest.raises(InputError, match="flux=True"):
        read(path)
    curve = read(path, flux=True)
    assert_points(curve, good | {"mag": good["mag"] - 15 - 2.5 * np.log10(level)})
    assert not curve.calibrated.any()


def test_flux_in_janskys_is_calibrated(star):
    good = star.observed()
    curve = read({"time": good["time"], "flux": (good["mag"] * u.ABmag).to(u.mJy), "flux_err": [0.01] * 200})
    np.testing.assert_allclose(curve.mag, good["mag"])
    assert curve.calibrated.all()


@pytest.mark.parametrize(
    ("name", "zero"),
    [
        ("HJD", 0),
        ("hjd", 2450000),
        ("HJD", 2400000),
        ("HJD-2455000", 2455000),
        ("hmjd", 2400000.5),
        ("Time (HJD - 2457000)", 2457000),
        ("Time [HMJD]", 2400000.5),
        ("HJD (days)", 0),
    ],
)
def test_shortened_dates_are_restored(star, name, zero):
    good = star.observed()
    assert_points(read({name: good["time"] - zero, "mag": good["mag"], "magerr": good["magerr"]}), good)


def test_times_of_unknown_zero_are_not_joined_to_dates(star):
    dated, undated = star.observed(), star.observed(start=57000.0)
    with pytest.raises(InputError, match="time_offset"):
        read([dated, undated])
    assert read([dated, undated], time_offset=2400000.5).time.min() > 2457000


def test_clock_corrections_agree_with_astropy():
    with iers.conf.set_temp("auto_download", False):
        times = Time(
            np.linspace(2452000, 2458900, 40), format="jd", location=EarthLocation(0, 0, 0, unit="m")
        )
        travel = times.light_travel_time(SkyCoord(80.0, -20.0, unit="deg"), "heliocentric").jd
        np.testing.assert_allclose(clocks.to_sun(times.jd, 80.0, -20.0) - times.jd, travel, atol=0.2 / 86400)
        for scale in ("tai", "tdb", "tcb"):
            converted = clocks.to_utc(getattr(times, scale).jd, scale)
            np.testing.assert_allclose(converted, times.jd, rtol=0, atol=0.01 / 86400)


def test_times_taken_on_earth_move_to_the_sun_when_the_position_is_known(star):
    good = star.observed()
    columns = {"mjd": good["time"] - 2400000.5, "mag": good["mag"], "magerr": good["magerr"]}
    with pytest.warns(UserWarning, match="not heliocentric"):
        assert_points(read(columns), good)
    shift = read(columns, ra=0.0, dec=0.0).time - good["time"]
    assert np.abs(shift).max() * 1440 == pytest.approx(8.3, abs=0.2)


def test_many_stars_in_one_table(star):
    table = Table(star.observed(60))
    table["id"], table["Period"], table["FeH"] = ["a", "b", "c"] * 20, [0.5, 0.6, np.nan] * 20, -1.5
    table["mag"][1::3] = np.nan
    a, b, c = read_stars(table)
    assert (a.id, len(a), a.known) == ("a", 20, {"period": 0.5, "feh": -1.5})
    assert "no usable points" in b.problem
    assert c.known == {"feh": -1.5}
    with pytest.raises(InputError, match=r"3 stars \(a, b, c\)"):
        read(table)
    assert_points(read(table, id="c"), table, slice(2, None, 3))
    table["Period"][0] = 0.7
    with pytest.raises(InputError, match="conflicting period"):
        read(table, id="a")


@pytest.mark.parametrize("rows_kept", [0, 10**6])
def test_files_join_by_name_or_id(star, save, monkeypatch, rows_kept):
    monkeypatch.setattr(stars, "_ROWS_KEPT", rows_kept)
    columns = star.observed(20).values()
    files = [save(f"{band}/OGLE-{n}.dat", "", *columns, separator=" ") for band in "IV" for n in (1, 2)]
    files.append(save("more.csv", "time,mag,magerr,band,id", *columns, "B", ["OGLE-2", "other"] * 10))
    found = {curve.id: curve.bands for curve in read_stars(files)}
    assert found == {"OGLE-1": ("I", "V"), "OGLE-2": ("I", "V", "B"), "other": ("B",)}
    with pytest.raises(InputError, match="folder says"):
        read(files[0], band="V")


def test_a_file_given_twice_counts_once(star):
    curve = read([star.observed(), star.observed()])
    assert (len(curve), curve.dropped) == (200, {"duplicate": 200})


def test_different_places_are_not_one_star(star):
    here, there = (star.observed(20) | {"ra": [ra] * 20, "dec": [0.0] * 20} for ra in (10.0, 10.1))
    with pytest.raises(InputError, match="360 arcsec apart"):
        read([here, there])


def test_light_curves_can_be_joined(star):
    first, second = (read(star.observed(20, seed) | {"band": band}) for seed, band in enumerate(("V", "Ic")))
    assert read([first, second]).bands == ("V", "I")


def test_a_saved_light_curve_reads_back(star, tmp_path):
    curve = read([star.observed() | {"band": ["V"] * 200, "survey": ["a", "b"] * 100}])
    curve.to_table().write(tmp_path / "s.csv")
    again = read(tmp_path / "s.csv")
    assert_points(again, curve.to_table())
    assert list(again.survey) == ["a", "b"] * 100


def test_limits_and_rounded_ids_are_refused(star, monkeypatch):
    with pytest.raises(InputError, match="rounded to floats"):
        read(star.observed() | {"source_id": [4.5918404219618938e18] * 200})
    monkeypatch.setattr(assemble, "MAX_POINTS", 100)
    with pytest.raises(InputError, match="too many points"):
        read(star.observed())
