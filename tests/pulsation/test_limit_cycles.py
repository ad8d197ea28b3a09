"""Limit cycles against MESA-RSP, and against plain integration."""

import json

import numpy as np
import pytest

import lyrae
from lyrae.constants import DAY, KM
from lyrae.pulsation.cycle import LUMINOSITY
from lyrae.pulsation.model import Model, resample
from lyrae.star import Outcome, Star

STAR = Star(0.65, np.log10(50), 6600, 0.0004, 0.2496)
SET_A = {"eddy_viscosity": 0.25, "radiative_cooling": 0, "mixing_length": 1.5}


def amplitude(result):
    return np.ptp(2.5 * np.log10(result.track[:, LUMINOSITY]))


def test_the_set_a_cycle_matches_rsp(shared_data):
    rsp = json.loads((shared_data / "reference/rsp_rrlyr_limit_cycle_setA/summary.json").read_text())
    result = Model(STAR).settle("F")
    assert result.period == pytest.approx(rsp["period_d"], rel=0.015)
    assert amplitude(result) == pytest.approx(rsp["bolometric_amplitude_mag"], rel=0.05)
    assert np.ptp(resample(result, 500)[1]) == pytest.approx(rsp["photospheric_radius_range_Rsun"], rel=0.05)


def test_linear_modes_match_rsp(shared_data):
    rsp = np.loadtxt(shared_data / "reference/rsp_rrlyr_linear/LINA_period_growth.data")
    modes = Model(STAR._replace(logl=np.log10(60), teff=6500)).linear_modes.values()
    assert [mode.period / DAY for mode in modes] == pytest.approx(rsp[:2, 1], rel=0.01)
    assert [mode.growth for mode in modes] == pytest.approx(rsp[:2, 2], rel=0.3)


def test_acceleration_agrees_with_plain_integration():
    model = Model(STAR)
    advance = model.cycle_map("F")
    cycle = advance(advance.kicked(35 * KM))
    for _ in range(400):
        cycle = advance(cycle.end)
    result = model.settle("F")
    assert result.cycles < 100
    assert amplitude(result) == pytest.approx(amplitude(cycle), abs=0.005)


@pytest.mark.parametrize("kick", [1, 10, 35])
def test_the_kick_does_not_matter(kick):
    model = Model(STAR)
    result = model.settle("F", kick=kick * KM)
    assert result.outcome == Outcome.LIMIT_CYCLE
    assert amplitude(result) == pytest.approx(amplitude(model.settle("F")), abs=0.001)


def test_doubling_the_steps_changes_the_amplitude_by_under_a_per_cent():
    model = Model(STAR)
    assert amplitude(model.settle("F", steps=600)) == pytest.approx(amplitude(model.settle("F")), rel=0.01)


@pytest.mark.parametrize(("teff", "left", "kept"), [(7200, "F", "1O"), (6500, "1O", "F")])
def test_cycles_that_the_star_leaves_are_not_called_stable(teff, left, kept):
    star = {"mass": 0.65, "logl": STAR.logl, "teff": teff, "z": 0.0004, "x": 0.75, **SET_A}
    with pytest.raises(lyrae.DomainError, match=r"pulsates in the .* only"):
        lyrae.simulate(**star, mode=left)
    curve = lyrae.simulate(**star)
    assert curve.mode == kept
    assert curve.diagnostics["floquet_multiplier"] < 1


def test_the_floquet_multiplier_is_the_growth_of_the_other_mode():
    model = Model(STAR._replace(teff=6500))
    result, advance = model.settle("1O"), model.cycle_map("1O")
    assert result.outcome == Outcome.UNSTABLE
    state, beats = advance.kicked(7 * KM), []
    for _ in range(320):
        cycle = advance(state)
        state = cycle.end
        beats.append(cycle.period)
    assert (np.std(beats[-40:]) / np.std(beats[120:160])) ** (1 / 160) == pytest.approx(
        result.multiplier, abs=0.002
    )


def test_simulate_with_rsps_named_settings_is_rsps_set_a():
    curve = lyrae.simulate(mass=0.65, logl=STAR.logl, teff=6600, z=0.0004, x=0.75, **SET_A, physical=True)
    assert curve.star["convective_flux"] == 1
    assert curve.period == pytest.approx(Model(STAR).settle("F").period)
    assert curve.mag["V"].argmin() == 0
    # The radius is the integral of the velocity, which is outward when the star's face approaches us.
    swept = -1.35 * np.cumsum(curve.radial_velocity) * curve.period * DAY / 1000 / 695_700
    assert np.std(curve.radius - swept) < 0.03 * np.ptp(curve.radius)


def test_arrays_get_a_status_for_each_star():
    curves = lyrae.simulate(mass=0.65, logl=[1.7, 1.5, 50], teff=[6600, 5500, 6600], z=0.001, phases=60)
    assert list(curves.status[:2]) == ["ok", "does not pulsate"]
    assert "perhaps you mean 1.699" in curves.status[2]
    assert np.isfinite(curves.mag["I"]).all(axis=1).tolist() == [True, False, False]


def test_a_period_fixes_the_missing_parameter():
    curve = lyrae.simulate(mass=0.65, logl=1.7, period=0.6, z=0.001)
    again = lyrae.simulate(mass=0.65, logl=1.7, teff=curve.star["teff"], z=0.001)
    assert again.period == pytest.approx(0.6, rel=3e-4)
