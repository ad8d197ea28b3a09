import json
import warnings

import numpy as np
import pytest
from astropy import units
from astropy.table import Table, vstack
from matplotlib import pyplot as plt
from scipy import stats

import lyrae
from lyrae import InputError
from lyrae.inference import load_calibration, load_fit
from lyrae.inference.aligning import align
from lyrae.inference.harmonics import ORDER
from lyrae.observed.series.parameters import waves
from lyrae.photometry.bands import BANDS
from lyrae.photometry.extinction import extinction_ratio

TRUTH = {"mass": 0.645, "logl": 1.69, "teff": 6550, "feh": -1.5, "ebv": 0.1, "distance_modulus": 15}


def test_the_calibration_is_of_the_shipped_emulator():
    assert load_calibration().emulator == lyrae.load_emulator().name, "run scripts/calibrate.py"


def test_a_model_star_is_recovered(result):
    assert (result.status, result.mode) == ("ok", "F")
    # The data have no model error, so the truth lies well inside errors that allow for one.
    for name, value in TRUTH.items():
        assert abs(result.row[name] - value) < result.row[f"{name}_err"], name
    assert result.distance_modulus_err < 0.12 and result.teff_err < 120
    assert result.rms_V < 0.025 and result.effective_samples >= 400


def test_an_overtone_star_is_recovered_with_no_period_given(observe):
    table, period = observe(teff=7100.0, mode="1O")
    result = lyrae.fit(table)
    assert (result.status, result.mode) == ("ok", "1O")
    assert result.period == pytest.approx(period, abs=1e-5)
    assert result.distance_modulus == pytest.approx(15, abs=result.distance_modulus_err)


def test_thousands_of_points_do_not_give_tiny_errors(observe, result):
    dense = lyrae.fit(*observe(points=20_000, noise=0.002))
    assert dense.status == "ok"
    assert dense.teff_err > 0.7 * result.teff_err
    assert dense.distance_modulus_err > 0.7 * result.distance_modulus_err


def test_vega_and_ab_bands_give_one_distance(observe):
    vega, ab = (lyrae.fit(*observe([band]), ebv=0.1, feh=-1.5) for band in ("I", "sdss_i"))
    assert vega.distance_modulus == pytest.approx(ab.distance_modulus, abs=0.02)
    assert vega.distance_modulus == pytest.approx(15, abs=0.05)


def test_one_band_says_that_the_prior_sets_reddening_and_distance(observe, result):
    table, period = observe(["V"])
    blind = lyrae.fit(table, period)
    assert {"ebv", "distance_modulus"} <= set(blind.set_by_prior.split())
    assert blind.distance_modulus_err > 0.4 and blind.distance_modulus_sys > 0.4
    assert not {"ebv", "distance_modulus"} & set(result.set_by_prior.split())
    # A parallax gives the distance, and so the reddening.
    placed = lyrae.fit(table, period, parallax=0.1 * units.mas, parallax_err=0.001)
    assert placed.distance_modulus == pytest.approx(15, abs=0.02)
    assert placed.ebv == pytest.approx(0.1, abs=0.03)


def test_heavy_reddening_is_measured(observe):
    result = lyrae.fit(*observe(ebv=1.5))
    assert result.status == "ok" and result.ebv == pytest.approx(1.5, abs=0.03)
    # So much dust makes the extinction law the largest error.
    assert result.distance_modulus_err > result.distance_modulus_sys > 0.25


def test_data_with_no_zero_point_give_shape_only(observe):
    table, period = observe(["TESS"], points=1000)
    flux = Table({"time": table["time"], "flux": 1e9 * 10 ** (-0.4 * table["mag"]), "band": table["band"]})
    with pytest.warns(UserWarning):
        result = lyrae.fit(flux, period)
    assert result.status == "ok" and np.isnan([result.distance_modulus, result.ebv]).all()
    assert result.teff == pytest.approx(6550, abs=result.teff_err)


def test_surveys_may_differ_in_phase_and_zero_point(observe, result):
    (early, period), (late, _) = observe(), observe()
    late["time"] += period * 9000.15
    late["mag"] += 0.02
    early["survey"], late["survey"] = "early", "late"
    joined = lyrae.fit(vstack([early, late]), period)
    assert joined.status == "ok" and joined.rms_V < 0.035
    assert joined.distance_modulus == pytest.approx(result.distance_modulus + 0.01, abs=0.02)


def test_radial_velocities_are_fitted(star):
    time = 2455000 + np.random.default_rng(1).uniform(0, 400, 30)
    model = lyrae.predict(
        mass=0.645, logl=1.69, teff=6550, feh=-1.5, times=time, epoch=2455000.123, physical=True
    )
    velocities = {"time": time, "rv": model.radial_velocity - 210.0, "rv_err": np.full(30, 1.0)}
    result = lyrae.fit(*star, velocities=velocities)
    assert result.status == "ok" and result.rms_velocity < 3
    assert result(time, "velocity") == pytest.approx(velocities["rv"], abs=3)
    backward = lyrae.fit(*star, velocities=velocities | {"rv": -velocities["rv"]})
    assert backward.status != "ok"


def test_wild_points_and_understated_errors_do_no_harm(star, result):
    table = star[0].copy()
    table["mag"][[5, 50, 170]] += [2.0, -0.5, 0.4]
    table["magerr"] /= 10
    rough = lyrae.fit(table, star[1])
    assert rough.status == "ok" and rough.outliers == 3
    assert rough.distance_modulus == pytest.approx(result.distance_modulus, abs=0.02)


def test_a_rounded_period_is_refined(star):
    result = lyrae.fit(star[0], round(star[1] * 1.0005, 4))
    assert abs(result.period - star[1]) < 3 * result.period_err < 1e-5 and "refined" in result.notes
    assert lyrae.fit(star[0], star[1] * 24 * units.hour).period == pytest.approx(star[1], rel=1e-12)


def test_the_zero_point_can_be_switched_off(star, result):
    raw = lyrae.fit(*star, zero_point=False)
    shift = raw.distance_modulus - result.distance_modulus
    assert shift == pytest.approx(load_calibration().zero_point["F"], abs=0.02)
    assert raw.zero_point == 0 and raw.distance_modulus_sys > result.distance_modulus_sys


def test_priors_are_replaceable(star):
    result = lyrae.fit(*star, priors={"mass": stats.norm(0.72, 0.002), "eddy_viscosity": 0.5})
    assert result.mass == pytest.approx(0.72, abs=0.002) and "mass" in result.set_by_prior.split()
    assert result.eddy_viscosity == 0.5 and "eddy_viscosity" not in result.samples
    assert result.priors["mass"] == "norm(0.72, 0.002)"


def test_stars_that_do_not_fit_say_so(observe):
    table, period = observe(["V"], points=400)
    time, mean = np.array(table["time"]), np.mean(table["mag"])

    def status(mag, period):
        return lyrae.fit(dict(table) | {"mag": mag}, period).status

    noise = 0.02 * np.random.default_rng(3).standard_normal(400)
    assert status(mean + (table["mag"] - mean) * (1 + 0.3 * np.sin(time / 6)), period) == "modulated"
    assert status(table["mag"] + 0.12 * np.sin(2 * np.pi * time / (0.745 * period)), period) == "double mode"
    binary = 15 + 0.25 * np.cos(4 * np.pi * time / 0.56) + 0.03 * np.cos(2 * np.pi * time / 0.56) + noise
    assert status(binary, 0.28) == "unequal cycles"
    assert status(binary, None) != "ok"
    assert status(2 * mean - table["mag"], period) == "poor fit"
    assert status(15 + 0.4 * np.sin(2 * np.pi * time / 0.6) + noise, 0.6) == "poor fit"
    assert status(15 + 0.2 * np.sin(2 * np.pi * time / 0.6) + noise, 0.6) == "unusual"
    with pytest.raises(InputError, match="no variability"):
        status(np.full(400, 15.0), period)
    with pytest.raises(InputError, match="no variability"):
        status(15 + noise, period)
    with pytest.raises(lyrae.DomainError, match="no model"):
        status(15 + 0.4 * np.sin(2 * np.pi * time / 5), 5.0)


def test_a_measurement_that_cannot_be_met_is_reported(star, observe):
    assert "bluer than its model" in lyrae.fit(*observe(ebv=-0.2)).notes
    assert lyrae.fit(*star, ebv=0.5, ebv_err=0.01).status in ("conflict", "poor fit")
    assert lyrae.fit(*star, parallax=0.2, parallax_err=0.005).status in ("conflict", "poor fit")


def test_five_seeds_agree_on_thirty_points(star_s):
    fits = [lyrae.fit(star_s(30), 0.5668, seed=seed) for seed in range(5)]
    assert {fit.status for fit in fits} == {"ok"}
    for name in TRUTH:
        # A median of 400 samples has an error of 0.06 sigma.
        assert np.ptp([fit.row[name] for fit in fits]) < 0.35 * fits[0].row[f"{name}_err"], name


def test_the_model_error_does_not_move_with_the_first_guess_of_the_phase(star_s, monkeypatch):
    def error_over_the_cycle():
        fit = lyrae.fit(star_s(), 0.5668, mode="F")
        design = waves(np.arange(100) / 100 - (fit.epochs[0] - 2455000) / 0.5668, ORDER)[1:]
        return np.sqrt(np.diag(design.T @ fit.posterior.likelihood.covariance[1:, 1:] @ design))

    def late(*arguments):
        found = align(*arguments)
        return found._replace(epochs=found.epochs + 0.03 * 0.5668)

    usual = error_over_the_cycle()
    monkeypatch.setattr("lyrae.inference.fitting.align", late)
    assert error_over_the_cycle() == pytest.approx(usual, rel=0.1)


def test_a_saved_fit_gives_residuals_at_the_noise_level(star_s, tmp_path):
    table = star_s()
    result = lyrae.fit(table, 0.5668)
    result.save(tmp_path / "s.npz")
    loaded = load_fit(tmp_path / "s.npz")
    assert np.std(table["mag"] - loaded(table["time"])) == pytest.approx(0.02, abs=0.003)
    assert repr(loaded) == repr(result) and np.array_equal(loaded.samples["mass"], result.samples["mass"])
    assert len(loaded.plot().axes) == 2 and len(loaded.corner().axes) == 36
    plt.close("all")

    future = json.dumps({"format": "lyrae fit", "version": 2}).encode()
    np.savez(tmp_path / "future.npz", metadata=np.frombuffer(future, np.uint8))
    np.savez(tmp_path / "code.npz", metadata=np.array([{}], object))
    for name, message in (("future", "upgrade"), ("code", "not a lyrae fit")):
        with pytest.raises(InputError, match=message):
            load_fit(tmp_path / f"{name}.npz")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feh": 7}, "bad feh"),
        ({"feh": 0.8}, "models cover only"),
        ({"priors": {"mixing_length": 1.5}}, "outside the emulator's range"),
        ({"feh": "low"}, "one number"),
        ({"ebv": 0.1, "ebv_err": -1}, "bad ebv_err"),
        ({"teff": 3.82}, "bad teff"),
        ({"period_err": -1}, "bad period_err"),
        ({"mode": "2O"}, "unknown mode"),
        ({"samples": 10**9}, "samples"),
        ({"bands": "Ks"}, "no such band"),
        ({"priors": {"age": stats.norm()}}, "no prior 'age'"),
        ({"priors": {"mass": 0.6}}, "narrow Normal"),
        ({"velocities": {"time": [1.0], "speed": [1.0]}}, "rv"),
    ],
)
def test_bad_options_name_their_cause(star, options, message):
    with pytest.raises(InputError, match=message):
        lyrae.fit(*star, **options)


@pytest.mark.parametrize(("band", "message"), [("g", "sdss_g, ps1_g"), ("Q", "unknown band")])
def test_an_unknown_band_is_an_error(star_s, band, message):
    table = star_s()
    table["band"] = band
    with pytest.raises(InputError, match=message):
        lyrae.fit(table, 0.5668)


def test_extinction_follows_the_paper_and_published_ratios():
    assert (extinction_ratio("V"), extinction_ratio("I")) == (3.32, 1.94)
    assert all(0.2 < extinction_ratio(band) < 5.5 for band in BANDS)
    # Schlafly and Finkbeiner (2011), for a star of 7000 K under an older law. Their V is 2.742.
    for band, ratio in {"B": 3.626, "R": 2.169, "sdss_g": 3.303, "sdss_r": 2.285, "sdss_i": 1.698}.items():
        assert extinction_ratio(band) / 3.32 == pytest.approx(ratio / 2.742, rel=0.06)


def test_real_stars(shared_data):
    folder = shared_data / "observations"
    ogle = lyrae.read([folder / "ogle3_lmc" / band / "OGLE-LMC-RRLYR-00082.dat" for band in "IV"])
    result = lyrae.fit(ogle)
    assert (result.status, result.mode) == ("ok", "F")
    # The LMC's distance, from eclipsing binaries (Pietrzynski et al. 2019).
    assert result.distance_modulus == pytest.approx(18.477, abs=2 * result.distance_modulus_err)
    with warnings.catch_warnings(action="ignore"):
        blazhko = lyrae.read(folder / "space" / "t_men_light_curve.txt", band="TESS", flux=True)
    assert lyrae.fit(blazhko).status == "modulated"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_doubtful_real_stars_are_not_ok(shared_data):
    observations = shared_data / "observations"
    few_nights = lyrae.fit(observations / "user_downloads/aavso/x_ari_aavso.txt", 0.65117288)
    assert few_nights.status == "ambiguous period"
    # Sesar et al. (2010) list it as an RRab.
    lopsided = lyrae.fit(observations / "sdss_s82/table1/1452363.dat")
    assert lopsided.mode == "F" or lopsided.status == "ambiguous mode"
