import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from astropy import units as u

from lyrae import InputError, fourier
from lyrae.observed import measure_curves

PHASE = np.arange(1000) / 1000


@pytest.mark.parametrize("start", [0.0, 1234.5678, 2457000.3])
@pytest.mark.parametrize("order", [None, 5])
def test_star_s_from_any_epoch(star, start, order):
    columns = star.observed(1000, start=start)
    sine, cosine = (fourier(columns, star.period, order, convention=name) for name in ("sine", "cosine"))
    for fit, name, expected in (
        (sine, "phi21", 2.761), (sine, "phi31", 5.719), (cosine, "phi21", 4.332),
        (cosine, "phi31", 2.577), (sine, "R21", 0.516), (sine, "amplitude", 0.882), (sine, "mean", 14.970),
        (sine, "magnitude_mean", 15),
    ):  # fmt: skip
        assert abs(getattr(fit, name) - expected) < 3 * getattr(fit, f"{name}_err") + 0.0005 < 0.06
    assert sine.epoch / star.period % 1 == pytest.approx(0.626, abs=0.004)
    assert (sine.order, sine.status) == (5, "ok")
    assert list(cosine.to_table()["convention"]) == ["cosine"]


def test_the_period_may_be_a_quantity_a_column_or_unknown(star):
    columns = star.observed()
    plain = fourier(columns, star.period)
    assert fourier(columns, 13.6032 * u.hour).phi31 == pytest.approx(plain.phi31, abs=1e-8)
    assert fourier(columns | {"period": [star.period] * 200}).phi31 == plain.phi31
    assert fourier(columns).phi31 == pytest.approx(plain.phi31, abs=0.02)


def test_well_covered_data_give_plain_least_squares(star):
    columns = star.observed(400)
    angles = 2 * np.pi * np.outer(columns["time"] / star.period % 1, np.arange(1, 4))
    design = np.column_stack([np.ones(400), np.sin(angles), np.cos(angles)])
    expected = design @ np.linalg.lstsq(design, columns["mag"])[0]
    np.testing.assert_allclose(
        fourier(columns, star.period, 3)["unknown"](columns["time"]), expected, atol=5e-4
    )


def test_a_saved_fit_leaves_only_noise(star):
    columns = star.observed()
    fit = pickle.loads(pickle.dumps(fourier(columns, star.period)))["unknown"]
    assert np.std(columns["mag"] - fit(columns["time"])) == pytest.approx(0.02, rel=0.15)


def test_errors_match_the_scatter_even_if_the_stated_ones_are_too_small(star):
    fits = [
        fourier(star.observed(150, seed) | {"magerr": [0.005] * 150}, star.period, 5) for seed in range(120)
    ]
    for name in ("mean", "amplitude", "R21", "phi21", "phi31", "rise_time"):
        errors = np.mean([getattr(fit, f"{name}_err") for fit in fits])
        assert np.std([getattr(fit, name) for fit in fits]) == pytest.approx(errors, rel=0.2)


def test_outliers_are_left_out(star):
    columns = star.observed(100)
    columns["mag"][[5, 40, 41, 90]] += [2.0, -1.5, 0.3, -0.25]
    fit = fourier(columns, star.period)
    assert list(np.flatnonzero(~fit.series.used)) == [5, 40, 41, 90]
    assert fit.amplitude == pytest.approx(0.882, abs=0.03)


@pytest.mark.parametrize(
    ("points", "gap", "order"), [(9, 0, None), (14, 0, 5), (60, 0.4, None), (60, 0.4, 12)]
)
def test_sparse_and_gappy_data_never_give_an_absurd_curve(star, points, gap, order):
    for seed in range(40):
        random = np.random.default_rng(seed)
        cycles = random.integers(0, 999, points) + random.uniform(gap, 1, points) + random.random()
        fit = fourier(star.at(cycles * star.period, seed), star.period, order)["unknown"]
        assert not gap or fit.status != "ok"
        if fit.order:
            assert np.abs(fit(PHASE * star.period) - 15).max() < 1
        if fit.status == "ok":
            assert abs(fit.amplitude - 0.882) < 4 * fit.amplitude_err


def test_what_cannot_be_measured_is_nan_with_a_reason(star):
    for columns, period, status in (
        (star.observed(180) | {"mag": [15.0] * 180}, 0.5, "no variability"),
        (star.observed(180) | {"mag": [15.0] * 180}, None, "no variability"),
        (star.observed(5), star.period, "too few points"),
        (star.observed(300, span=0.125), star.period, "no coverage"),
    ):
        fit = fourier(columns, period)
        assert (fit.status, np.isnan(fit.amplitude)) == (status, True)
    assert fourier(star.observed(), 0.61).status in ("no variability", "poor fit")


def test_a_doubled_period_is_flagged(star):
    assert fourier(star.observed(), 2 * star.period).status == "double peak"


def test_surveys_of_one_band_get_their_own_zero_points(star):
    columns = star.observed(300) | {"band": ["V"] * 300, "survey": ["a", "a", "b"] * 100}
    columns["mag"][2::3] += 0.08
    fit = fourier(columns, star.period)
    assert fit.offsets == {"a": 0, "b": pytest.approx(0.08, abs=0.01)}
    assert fit.mean == pytest.approx(14.970, abs=0.005)


def test_metallicity_is_for_rrab_in_v_and_i(star):
    columns = star.observed(900) | {"band": ["V", "I", "B"] * 300}
    for convention in ("sine", "cosine"):
        fits = fourier(columns, star.period, convention=convention)
        assert fits["V"].feh == pytest.approx(-5.038 - 5.394 * 0.5668 + 1.345 * 5.719, abs=0.08)
        assert (np.isfinite(fits["I"].feh), np.isnan(fits["B"].feh)) == (True, True)
    assert fits["V"].feh_scale == "Jurcsik 1995"
    assert np.isnan(fourier(columns | {"time": columns["time"] / 2}, star.period / 2)["V"].feh)


def test_model_curves_are_measured_exactly(star):
    one = star.mag(PHASE * star.period)
    curves = np.array([one, np.roll(one, 100), one * np.nan])
    models = SimpleNamespace(phase=PHASE, mag={"V": curves, "I": curves / 2}, period=np.full(3, star.period))
    for order in (None, 5):
        fit = fourier(models, order=order)["V"]
        np.testing.assert_allclose(fit.phi31, [5.719, 5.719, np.nan])
        np.testing.assert_allclose(fit.R41, [0.153, 0.153, np.nan])
        np.testing.assert_allclose(fit.amplitude[:2], np.ptp(one), atol=1e-4)
        np.testing.assert_allclose(fit.rise_time[:2], (one.argmin() - one.argmax()) % 1000 / 1000, atol=1e-3)
        assert list(fit.status) == ["ok", "ok", "no curve"]
    table = fourier(models).to_table()
    assert (list(table["id"]), list(table["band"][:2])) == ([0, 0, 1, 1, 2, 2], ["V", "I"])
    single = fourier(SimpleNamespace(phase=PHASE, mag={"V": one}, period=star.period))
    assert (single.mean, single.status) == (pytest.approx(14.970, abs=5e-4), "ok")
    assert "sine" in repr(single)


def test_the_intensity_mean_of_a_sinusoid_is_a_bessel_function():
    mean = measure_curves(0.5 * np.sin(2 * np.pi * PHASE))["mean"]
    assert mean == pytest.approx(-2.5 * np.log10(np.i0(0.2 * np.log(10))))


@pytest.mark.parametrize("options", [{"order": 0}, {"order": 2.5}, {"convention": "tan"}, {"period": -1}])
def test_bad_options(star, options):
    with pytest.raises(InputError, match=next(iter(options))):
        fourier(star.observed(), **options)


def test_a_long_curve_summed_in_bins_gives_plain_least_squares(star):
    points = star.observed(100_000)
    angles = 2 * np.pi * np.outer(points["time"] / star.period % 1, np.arange(1, 6))
    design = np.column_stack([np.ones(len(angles)), np.cos(angles), np.sin(angles)])
    plain = design @ np.linalg.lstsq(design, points["mag"])[0]
    # A tenth of the curve's own error, which is 0.02 mag times the root of 11 terms over the points.
    assert np.std(fourier(points, star.period, 5)["unknown"](points["time"]) - plain) < 2e-5
